// The walkthrough as a Streamlit component. It sends the server nothing.

/** Streamlit rewrites the address from its own copy, which knows nothing of the steps taken since. */
function keepStepInAddress() {
  if (window.keepsStep) return;
  window.keepsStep = true;
  const page = location.pathname;
  for (const method of ["pushState", "replaceState"]) {
    const write = history[method].bind(history);
    history[method] = (state, unused, wanted) => {
      const address = new URL(wanted ?? location.href, location.href);
      const step = new URLSearchParams(location.search).get("step");
      if (step && location.pathname === page && address.pathname === page) address.searchParams.set("step", step);
      write(state, unused, address);
    };
  }
}

const HOST = {
  save: () => document.querySelector(".st-key-save-report button").click(),
  /** As Back and Forward do it, which spares loading the app again. */
  open(address, event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState({}, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  },
};

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".walkthrough");
  const fitWindow = () => {
    const scrolled = document.querySelector('[data-testid="stMain"]')?.scrollTop ?? 0;
    root.style.setProperty("--above", `${Math.ceil(root.getBoundingClientRect().top + scrolled)}px`);
  };
  keepStepInAddress();
  fitWindow();
  if (!root.player) {
    root.player = new Player(root, HOST);
    root.layout = new ResizeObserver(() => requestAnimationFrame(fitWindow)); // the header can grow a line
    root.layout.observe(document.querySelector('[data-testid="stMainBlockContainer"]'));
  }
  root.player.load(data);
  return () => {
    root.player?.close();
    root.layout.disconnect();
    root.player = null;
  };
}
