import pytest
from streamlit import config


@pytest.fixture(scope="session", autouse=True)
def on_loopback():
    """Streamlit reads its settings once, from the working folder, which some tests change."""
    config.set_option("server.address", "127.0.0.1")
