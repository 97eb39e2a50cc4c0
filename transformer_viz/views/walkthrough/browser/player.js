// The walkthrough: the picture, its story and the controls. The step lives in the address, as ?step=NAME.

const STEP_MS = 1500;
const FOLLOW_MS = 180;
const PLAY_MS = 9000; // for each step, to watch and then read
const NARROWEST = 560; // pixels that a scene needs; a phone shows it smaller
const READ_OUT = 8; // numbers
const TAKES_ARROWS =
  'input, textarea, select, [contenteditable], [role="listbox"], [role="menu"], [role="radiogroup"], [role="dialog"]';

class Player {
  /** `host` may offer `save()`, and `open(address, event)` for the links to other pages. */
  constructor(root, host = {}) {
    Object.assign(this, { root, host, stage: new Stage(), index: 0, pinned: {}, hovered: {}, timer: null });
    this.build();
    this.watchPointer();
    this.listening = new AbortController();
    const { signal } = this.listening;
    addEventListener("keydown", (event) => this.onKey(event), { signal });
    const page = location.pathname;
    addEventListener(
      "popstate",
      () => location.pathname === page && this.go(this.addressedStep(), { remember: false }),
      { signal },
    );
    this.resizing = new ResizeObserver(() => this.redrawIfResized());
    this.resizing.observe(this.stage.root);
    document.fonts.ready.then(() => this.draw(0));
  }

  close() {
    this.listening.abort();
    this.resizing.disconnect();
    clearTimeout(this.timer);
  }

  /** Shows a lesson, at the step in the address. */
  load(data) {
    const again = Boolean(this.lesson);
    const lesson = (this.lesson = unpacked(data));
    const { words } = lesson;
    Object.assign(this, { pinned: {}, hovered: {}, index: this.addressedStep() });
    this.root.lang = lesson.language;
    for (const [role, colour] of Object.entries(lesson.colours)) this.root.style.setProperty(`--${role}`, rgb(colour));
    this.figure = new FigureOne(lesson, (name) => this.choose(lesson.steps.findIndex((step) => step.name === name)));
    this.map.replaceChildren(this.figure.root);
    this.track.replaceChildren(
      ...lesson.steps.map(({ title }, index) => {
        const stop = Object.assign(element("button", "stop"), {
          title,
          tabIndex: -1,
          onclick: () => this.choose(index),
        });
        stop.setAttribute("aria-label", title);
        return stop;
      }),
    );
    this.stage.root.setAttribute("aria-label", words.picture);
    this.back.textContent = `← ${words.back}`;
    this.next.textContent = `${words.next} →`;
    Object.assign(this.save, { textContent: words.save, title: words.saveTip });
    this.tell();
    this.draw(again ? STEP_MS / 3 : 0);
  }

  build() {
    const button = (className, onclick) => Object.assign(element("button", className), { onclick });
    this.back = button("back", () => this.choose(this.index - 1));
    this.next = button("next", () => this.choose(this.index + 1));
    this.play = button("play", () => (this.timer ? this.pause() : this.start()));
    this.save = Object.assign(
      button("save", () => this.host.save()),
      { hidden: !this.host.save },
    );
    for (const name of ["map", "readout", "track", "count", "equations"]) this[name] = element("div", name);
    Object.assign(this, { title: element("h2"), prose: element("p", "prose"), link: element("a", "deeper") });
    this.link.onclick = (event) => this.host.open(this.link.href, event);
    Object.assign(this.stage.root, { tabIndex: 0, role: "group" });
    const group = (className, ...children) => {
      const parent = element("div", className);
      parent.append(...children);
      return parent;
    };
    const words = group("words", group("headline", this.title, this.link), this.prose);
    words.setAttribute("aria-live", "polite");
    this.root.style.setProperty("--play-time", `${PLAY_MS}ms`);
    this.root.replaceChildren(
      group("top", this.map, group("picture", this.stage.root, this.readout)),
      group("story", words, this.equations),
      group("controls", this.back, this.next, this.play, this.track, this.count, this.save),
    );
  }

  get step() {
    return this.lesson.steps[this.index];
  }

  addressedStep() {
    const name = new URLSearchParams(location.search).get("step");
    return Math.max(
      0,
      this.lesson.steps.findIndex((step) => step.name === name),
    );
  }

  /** The visitor's own choice, which ends Play. */
  choose(index) {
    this.pause();
    this.go(index);
  }

  go(index, { remember = true } = {}) {
    if (index === this.index || !this.lesson.steps[index]) return;
    const direction = Math.sign(index - this.index);
    Object.assign(this, { index, hovered: {} });
    if (remember) {
      const address = new URL(location.href);
      address.searchParams.set("step", this.step.name);
      History.prototype.replaceState.call(history, history.state, "", address); // past any host's wrapper
    }
    this.tell();
    this.draw(STEP_MS, direction);
  }

  start() {
    const last = this.lesson.steps.length - 1;
    this.go(this.index === last ? 0 : this.index + 1);
    this.timer = this.index === last ? null : setTimeout(() => this.start(), PLAY_MS);
    this.showPlaying();
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
    this.showPlaying();
  }

  showPlaying() {
    this.play.textContent = this.lesson.words[this.timer ? "pause" : "play"];
    this.root.classList.toggle("playing", Boolean(this.timer));
  }

  tell() {
    const { step, index, lesson } = this;
    this.root.dataset.step = step.name;
    this.title.textContent = step.title;
    this.equations.innerHTML = step.equations.map((line) => `<div>${line}</div>`).join(""); // ours, never the visitor's
    this.count.textContent = `${index + 1} / ${lesson.steps.length}`;
    this.back.setAttribute("aria-disabled", index === 0);
    this.next.setAttribute("aria-disabled", index === lesson.steps.length - 1);
    [...this.track.children].forEach((stop, at) => {
      stop.classList.toggle("done", at < index);
      stop.setAttribute("aria-current", at === index ? "step" : "false");
    });
    this.figure.show(step.name);
    this.showPlaying();
  }

  /** The token followed in each stack, and the stack whose token the words are about. */
  get focus() {
    const { prose, followed } = this.step;
    const [own] = Object.keys(prose);
    const [picked, row] = Object.entries(this.hovered)[0] ?? Object.entries(this.pinned)[0] ?? [];
    const [stack, rows] = [picked in prose ? picked : own, this.lesson.partners[picked]?.[row]];
    return rows?.[stack] in prose[stack] ? { stack, rows } : { stack: own, rows: followed };
  }

  /** The words and the link, which follow the token as the picture does. */
  tellOf({ stack, rows }) {
    const { prose, parts } = this.step;
    const told = prose[stack][rows[stack]];
    if (told !== this.told) this.prose.replaceChildren(...told.map((part) => element("span", ...parts[part])));
    this.told = told;
    const link = this.lesson.links?.[this.index];
    const href = link?.address.replace(/(?<=[?&]query=)\d+/, rows[stack]) ?? "";
    Object.assign(this.link, { hidden: !link, textContent: `${link?.label} →`, href });
  }

  draw(milliseconds, direction = 0) {
    const { focus } = this;
    this.tellOf(focus);
    if (!this.stage.root.clientWidth) return;
    this.stage.root.style.zoom = Math.min(1, this.stage.root.parentElement.clientWidth / NARROWEST);
    this.scene = new Scene(this.lesson, this.stage, focus.rows);
    SCENES[this.step.name](this.scene);
    this.stage.show(this.scene.actors, milliseconds, direction);
    this.readOut(this.scene.reads);
  }

  redrawIfResized() {
    const { clientWidth, clientHeight } = this.stage.root;
    if (clientWidth !== this.scene?.width || clientHeight !== this.scene?.height) this.draw(0);
  }

  /** A vector's first numbers, in figures. */
  readOut(reads) {
    if (!reads) return this.readout.replaceChildren();
    const { token, title, vector } = reads;
    const numbers = [...vector.numbers.subarray(0, READ_OUT)].map((value) => decimal(value, 2));
    const extent = fill(this.lesson.words.readout, {
      shown: numbers.length,
      count: vector.length.toLocaleString("en"),
    });
    this.readout.replaceChildren(
      element("b", "", token),
      element("span", "", title),
      element("code", "", `${numbers.join("  ")} …`),
      element("span", "", extent),
    );
  }

  /** Pointing follows a token for the moment. A click keeps following it, and a second click lets go. */
  watchPointer() {
    const { stage } = this;
    const hover = (tokens = {}) => {
      if (JSON.stringify(tokens) === JSON.stringify(this.hovered)) return;
      this.hovered = tokens;
      this.draw(FOLLOW_MS);
    };
    stage.root.onpointermove = (event) => {
      const tokens = stage.under(event, "follows")?.follows;
      if (tokens) hover(tokens);
      stage.root.style.cursor = tokens ? "pointer" : "";
      this.readOut(stage.under(event, "reads")?.reads ?? this.scene.reads);
    };
    stage.root.onpointerleave = () => hover();
    stage.root.onclick = (event) => {
      const tokens = stage.under(event, "follows")?.follows ?? {};
      this.pinned = JSON.stringify(tokens) === JSON.stringify(this.pinned) ? {} : tokens;
      this.draw(FOLLOW_MS);
    };
  }

  onKey(event) {
    const [target] = event.composedPath();
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || target.closest?.(TAKES_ARROWS)) return;
    const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const down = target === this.stage.root && { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (across) this.choose(this.index + across);
    if (down) this.followNeighbour(down);
    if (across || down) event.preventDefault();
  }

  followNeighbour(offset) {
    const { stack, rows } = this.focus;
    const possible = Object.keys(this.step.prose[stack]).map(Number);
    const row = possible[possible.indexOf(rows[stack]) + offset] ?? rows[stack];
    Object.assign(this, { pinned: { [stack]: row }, hovered: {} });
    this.draw(FOLLOW_MS);
  }
}
