import pytest

from transformer_viz.data.addresses import lost_addresses


@pytest.mark.parametrize(
    ("source", "translation", "lost"),
    [
        ("Visit example.com today.", "Visitez exemple.com aujourd'hui.", ["example.com"]),
        ("Visit example.com.", "请访问example.com。", []),
        ("Open notes.txt 3 times.", "打开notes.txt3次。", []),
        ("See a1.example and b2.example.", "见a1.example和b2.example.cn。", ["b2.example"]),
        ("请写信给ana@example.org，谢谢。", "Write to anna@example.org.", ["ana@example.org"]),
        ("Open report_v2.pdf.", "Ouvrez rapport_v2.pdf.", ["report_v2.pdf"]),
        ("Write to ana@mail.example.org!", "Schreib an ana@mail.example!", ["ana@mail.example.org"]),
        ("See https://a1.example/x?y=2.", "Siehe https://a1.example/x?y=2.", []),
        ("In the U.S., e.g. here.It costs 3.50.", "Hier.", []),
    ],
)
def test_an_address_must_come_through_letter_for_letter(source, translation, lost):
    assert lost_addresses(source, translation) == lost
