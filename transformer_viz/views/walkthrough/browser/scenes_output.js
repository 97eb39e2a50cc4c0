// From the last layer's vectors to the text that comes out.

SCENES.logits = (scene) => {
  const { lesson, words, colours, last } = scene;
  const lanes = scene.lanes(last);
  const candidates = lesson.candidates[lanes.followed];
  const ranks = scene.lanes(last, CAPTION_HEIGHT, candidates.length);
  const [place, fan, names, logits, bars] = scene.spread([1.7, 1.3, 1.1, 0.6, 2.1], 8);
  scene.tokens(lanes, { right: place.end + 6 });
  const from = lesson.looks.cross ? "cross.query" : `state.${last}.${lesson.layers[last].heads.length}`;
  const column = scene.column("output", lesson.vectors.output, lanes, place, { title: words.output, from });
  scene.caption("logit", logits, words.logit);
  scene.caption("probability", bars, words.probability, "softmax", "query");
  candidates.forEach(({ label, logit, probability, chosen }, rank) => {
    const [y, delay] = [ranks.y(rank), 0.3 + (0.7 * rank) / candidates.length];
    const h = 1 + probability * Math.max(8, column.thickness * 0.8);
    const [emphasis, w] = [chosen ? " followed" : "", Math.max(1.5, probability * (bars.w - 52))];
    scene.add("ribbon", `candidate-link.${rank}`, {
      x: place.end,
      y: lanes.y(lanes.followed),
      h,
      x2: fan.end,
      y2: y,
      h2: h,
      colour: colours.query,
      colour2: colours.query,
      alpha: chosen ? 0.75 : 0.35,
      pulse: true,
      delay,
    });
    scene.text(chosen ? "chosen" : `candidate.${rank}`, label, names.x, y, {
      anchor: 0,
      size: 18,
      room: names.w,
      style: `token${emphasis}`,
      delay,
    });
    scene.text(`logit.${rank}`, "", logits.middle, y, {
      value: logit,
      format: decimal,
      size: 14,
      style: `figure${emphasis}`,
      delay,
    });
    scene.add("box", `probability.${rank}`, {
      x: bars.x,
      y,
      w,
      h: ranks.pitch * 0.5,
      radius: 3,
      colour: colours.query,
      alpha: chosen ? 1 : 0.5,
      delay,
    });
    scene.text(`share.${rank}`, "", bars.x + w + 7, y, {
      value: probability,
      format: percent,
      anchor: 0,
      size: 14,
      style: `figure${emphasis}`,
      delay,
    });
  });
};

SCENES.next = (scene) => {
  const { lesson, first, last, colours } = scene;
  const chips = outputText(scene);
  const source = first === last ? [] : lesson.tokens[first];
  const above = scene.runningText(source.length ? source.map(({ label }) => label) : [""], 0.13 * scene.height, 2);
  const kept = source.length ? above.height + 26 : 0;
  const { places, height } = scene.runningText(
    chips.map(({ label }) => label),
    scene.height - kept - 10,
    4.1,
  );
  const top = Math.max(0, (scene.height - kept - height) / 2);
  const looked = source.length && indexOfLargest(lesson.looks.cross.weights.at(scene.followed[last]).numbers);
  source.forEach(({ label }, row) => {
    const place = { ...above.places[row], y: above.places[row].y + top };
    scene.chip(`${first}.${row}`, label, place, { role: "quiet", lit: row === looked });
  });
  chips.forEach(({ name, label, special, probability, row, delay }, at) => {
    const place = { ...places[at], y: places[at].y + top + kept };
    const written = probability !== undefined;
    const lit = written && row === scene.followed[last];
    const follows = row === undefined ? null : { [last]: row };
    scene.chip(name, label, place, {
      role: written ? "query" : special ? "quiet" : "stream",
      lit,
      follows,
      delay,
      from: lit ? "chosen" : null,
    });
    if (!written) return;
    const [y, middle, before] = [place.y + place.h / 2 + 5, place.x + place.w / 2, places[at - 1]];
    scene.add("box", `sureness.${at}`, {
      x: place.x,
      y,
      w: place.w * probability,
      h: 3,
      radius: 1.5,
      colour: colours.query,
      delay,
    });
    scene.text(`sureness-figure.${at}`, percent(probability), middle, y + 3 + place.size * 0.4, {
      size: Math.max(7, place.size * 0.52),
      style: lit ? "figure followed" : "figure",
      delay,
    });
    if (last === "encoder" || before?.y !== places[at].y) return;
    scene.add("hop", `hop.${at}`, {
      x: before.x + before.w * 0.62,
      x2: place.x + place.w * 0.38,
      y: place.y - place.h / 2 - 3,
      h: place.size * 0.7,
      colour: colours[lit ? "query" : "quiet"],
      alpha: lit ? 1 : 0.6,
      delay,
    });
  });
};

/** The tokens read and the tokens written, in reading order. `row` is the one that predicted a written token. */
function outputText({ lesson, last }) {
  const { written, writtenRows } = lesson;
  const read = lesson.tokens[last].map(({ label, special }, row) => ({ name: `${last}.${row}`, label, special }));
  const chips = written.map((token, at) => ({
    ...token,
    name: `written.${at}`,
    row: writtenRows[at],
    delay: at / written.length,
  }));
  if (last === "encoder") return read.map((token, row) => chips[writtenRows.indexOf(row)] ?? token);
  return [...read.slice(0, writtenRows[0] + 1), ...chips];
}
