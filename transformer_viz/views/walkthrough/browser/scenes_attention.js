// Attention. Keys and values stand on the left and queries on the right, the way that information flows.

SCENES.qkv = (scene) => {
  const { lesson, words, model, first } = scene;
  const { x, normed } = lesson.vectors;
  const look = lesson.looks.main;
  const lanes = scene.lanes(first);
  scene.tokens(lanes, { right: scene.width * 0.4 });
  const [source, , block, , enlarged] = scene.spread([1.5, 1.5, 1, 0.6, 2.1], 0);
  const halves = scene.spread([1, 1], 24, source.x, source.end + 30);
  const title = fill(words.layerInput, look);
  let input = scene.column("x", x, lanes, normed ? halves[0] : source, { title, from: "embedding" });
  if (normed) {
    const after = scene.column("normed", normed, lanes, halves[1], { title: model.normaliser, note: "", from: "x" });
    scene.flow(input, after);
    input = after;
  }
  const third = scene.height / 3;
  const pitch = Math.min(16, (third - 14) / lanes.rows.length);
  [
    ["query", look.q],
    ["key", look.k],
    ["value", look.v],
  ].forEach(([role, tensor], at) => {
    const middle = (at + 0.5) * third;
    const small = {
      ...lanes,
      pitch,
      thickness: pitch * 0.86,
      y: (row) => middle + (row + 0.5 - lanes.rows.length / 2) * pitch,
    };
    const column = scene.column(role, tensor, small, block, {
      role,
      title: words[role],
      from: "x",
      delay: at / 3,
      captioned: false,
    });
    scene.flow(input, column, "", 0.5 + at / 6, column.colour);
    column.vectors.forEach((vector, row) => (vector.follows = { [first]: row }));
    const { id, bars, reads } = column.vectors[lanes.followed];
    const y = middle + 14;
    scene.add("vector", `enlarged.${role}`, {
      ...enlarged,
      y,
      h: 56,
      bars,
      colour: column.colour,
      strength: 1,
      reads,
      whole: true,
      from: id,
      delay: 1,
    });
    scene.add("ribbon", `enlarging.${role}`, {
      x: block.end,
      y: small.y(lanes.followed),
      h: small.thickness,
      x2: enlarged.x,
      y2: y,
      h2: 50,
      colour: column.colour,
      colour2: column.colour,
      alpha: 0.16,
      delay: 1,
    });
    const heading = `${words[role]}: ${lesson.tokens[first][lanes.followed].label}`;
    const narrow = enlarged.w < 260; // so the note goes below
    scene.text(`heading.${role}`, heading, enlarged.x, y - 42, {
      anchor: 0,
      size: 15,
      style: `caption ${role}`,
      room: narrow ? enlarged.w : enlarged.w / 2,
      delay: 1,
    });
    const noteY = narrow ? y + 40 : y - 41;
    scene.text(`meaning.${role}`, words[`${role}Note`], enlarged.end, noteY, { anchor: 1, style: "note", delay: 1 });
  });
};

SCENES.scores = (scene) => {
  const look = scene.lesson.looks.main;
  const { square, lit } = oneHead(scene, look, { numbers: "raw_scores" });
  dotProduct(scene, look, lit, square);
};

SCENES.scale = (scene) => oneHead(scene, scene.lesson.looks.main, { numbers: "scores", before: "raw_scores" });
SCENES.softmax = (scene) => oneHead(scene, scene.lesson.looks.main, { numbers: "weights" });
SCENES.values = (scene) => oneHead(scene, scene.lesson.looks.main, { numbers: "weights", blending: true });
SCENES.cross = (scene) => oneHead(scene, scene.lesson.looks.cross, { numbers: "weights", prefix: "cross." });

SCENES.mask = (scene) => {
  const { looks, vectors } = scene.lesson;
  if (looks.cross) {
    const { square } = oneHead(scene, looks.masked, { numbers: "weights", prefix: "masked." });
    parkEncoderOutput(scene, vectors.memory, square);
  } else {
    oneHead(scene, looks.masked, { numbers: "scores", masks: true }); // its softmax is still to come
  }
};

/** `numbers` names the site that is shown. When `blending`, values and outputs replace keys and queries. */
function oneHead(scene, look, { numbers, before, blending = false, masks = false, prefix = "" }) {
  const { words, labelWidth, width } = scene;
  const [keys, queries] = [scene.lanes(look.keys), scene.lanes(look.queries)];
  const side = Math.min(0.19 * width, 0.5 * scene.height);
  const top = clamp(CAPTION_HEIGHT, scene.height - 2 * side - 10, scene.top); // with room for an inset below
  const square = { x: width - side - 4, w: side, middle: width - side / 2 - 4, top, y: top + side / 2 + 2, h: side };
  const right = square.x - 14;
  const [left, bars, fan, far] = scene.spread([1, 1.15, 1.6, 1], 6, labelWidth, right - labelWidth);
  const query = queries.followed;
  const weighed = numbers === "weights";
  const masking = look.kind === "decoder" && (weighed || masks);
  const cut = (key) => numbers !== "raw_scores" && look.cut.some((edge) => edge[0] === query && edge[1] === key);
  const hidden = (key) => (masking && key > query) || cut(key);
  const row = look[numbers].at(query).numbers;
  const lit = indexOfLargest(look.weights.at(query).numbers);

  scene.tokens(keys, { right: bars.end, lit, dimmed: hidden });
  scene.tokens(queries, { name: `asking.${look.queries}`, left: fan.end, right, x: far.end + 10, anchor: 0 });
  const [giver, taker] = blending ? ["value", "blend"] : ["key", "query"];
  const whose = (stack) => (prefix ? { note: words[stack] } : {});
  const source = scene.column(prefix + giver, blending ? look.v : look.k, keys, left, {
    role: giver,
    title: words[giver],
    lit,
    dimmed: hidden,
    from: look.kind === "cross" ? "memory" : null,
    ...whose(look.keys),
  });
  const target = scene.column(prefix + taker, blending ? look.heads : look.q, queries, far, {
    ...(blending
      ? { role: "value", title: words.headOutput, reach: look.v.reach, delay: 1 }
      : { role: "query", title: words.query }),
    from: look.kind === "cross" ? "masked.query" : null,
    ...whose(look.queries),
  });
  scene.caption("bars", bars, weighed ? words.weight : words.score);
  scene.caption("fan", fan, "", fill(words.layerAndHead, look));

  if (weighed) {
    weightBars(scene, keys, bars, row, { lit, hidden, prefix, colour: source.colour });
    weightRibbons(scene, look.weights, keys, queries, fan, [source.colour, target.colour], prefix);
  } else {
    const unscaled = masks ? row : look.raw_scores.at(query).numbers;
    scoreBars(scene, keys, bars, row, { lit, hidden, unscaled, ghosts: Boolean(before) });
    scoreThreads(scene, keys, queries, fan, row, hidden);
  }
  const reach = weighed ? 1 : Math.max(look[numbers].largest, before ? look[before].largest : 0);
  scene.matrix(`${prefix}map`, look[numbers], square, { reach, row: query, masked: masking ? 1 : 0 });
  scene.caption("map", square, words.allPairs, words.allPairsNote);
  for (const each of queries.rows) {
    const h = side / queries.rows.length;
    const y = square.y - side / 2 + (each + 0.5) * h;
    scene.add("box", `map-row.${each}`, {
      x: square.x,
      w: side,
      y,
      h,
      radius: 0,
      alpha: 0,
      follows: { [look.queries]: each },
    });
  }
  return { square, lit };
}

/** Under the square: one score worked out, from the followed query and the key that it will weigh most. */
function dotProduct(scene, look, key, { x, w, y, h }) {
  const { words, colours, first } = scene;
  const [query, tokens] = [scene.followed[first], scene.lesson.tokens[first]];
  const [q, k] = [look.q.at(query), look.k.at(key)];
  const products = new Tensor(
    q.numbers.map((value, at) => value * k.numbers[at]),
    q.shape,
  );
  const top = y + h / 2 + 10;
  const pitch = Math.min(58, (scene.height - top) / 3);
  if (pitch < 34) return;
  [
    ["query", q, `${words.query}: ${tokens[query].label}`, `query.${query}`],
    ["key", k, `× ${words.key}: ${tokens[key].label}`, `key.${key}`],
    ["stream", products, `${words.sum} = ${decimal(look.raw_scores.at(query).numbers[key])}`],
  ].forEach(([role, vector, title, from], at) => {
    const [bars, delay] = [vector.numbers.map((value) => value / vector.largest), 0.4 + 0.3 * at];
    const place = { x, w, y: top + (at + 0.5) * pitch + 9, h: pitch - 22 };
    scene.add("vector", `factor.${role}`, {
      ...place,
      bars,
      colour: colours[role],
      strength: 1,
      whole: true,
      from,
      delay,
    });
    scene.text(`factor-title.${role}`, title, x, top + at * pitch + 9, {
      anchor: 0,
      size: 12.5,
      room: w,
      style: `caption ${role}`,
      delay,
    });
  });
}

/** It waits in the corner until cross-attention needs it. */
function parkEncoderOutput(scene, memory, square) {
  const top = square.y + square.h / 2 + 36;
  const count = memory.shape[0];
  const pitch = Math.min(12, (scene.height - top - 2) / count);
  const lanes = {
    stack: "encoder",
    rows: range(count),
    thickness: pitch * 0.85,
    y: (row) => top + (row + 0.5) * pitch,
  };
  const from = `state.encoder.${scene.lesson.layers.encoder.heads.length}`;
  scene.column("memory", memory, lanes, square, { title: scene.words.memory, from, captioned: false });
  scene.text("title.memory", scene.words.memory, square.middle, top - 13, { style: "caption stream" });
}

SCENES.heads = (scene) => {
  const { lesson, words, first } = scene;
  const { weights, outputs } = lesson.heads;
  const [all, mixed] = scene.spread([3.6, 1], 70);
  const places = scene.spread(Array(weights.shape[0]).fill(1), 4, all.x, all.end);
  const side = Math.min(places[0].w, 66);
  const lanes = scene.lanes(first, Math.max(CAPTION_HEIGHT, side + 28));
  scene.tokens(lanes);
  const columns = places.map((place, head) => {
    const ours = head === lesson.looks.main.head;
    const [title, delay] = [fill(words.head, { head }), head / places.length];
    const box = { x: place.middle - side / 2, w: side, y: scene.top - side / 2 - 6, h: side };
    scene.matrix(ours ? "map" : `map.${head}`, weights.at(head), box, { delay, masked: first === "decoder" ? 1 : 0 });
    if (ours) scene.add("outline", "map.row", { ...box, colour: scene.colours.query });
    const style = ours ? "caption query" : "note";
    scene.text(`title.head.${head}`, place.w > 48 ? title : `${head}`, place.middle, box.y - side / 2 - 11, {
      style,
      size: 12,
      delay,
    });
    return scene.column(ours ? "blend" : `blend.${head}`, outputs.at(head), lanes, place, {
      role: "value",
      title,
      delay,
      captioned: false,
    });
  });
  const output = scene.column("attended", lesson.vectors.attended, lanes, mixed, {
    role: "value",
    title: words.attended,
    delay: 1,
  });
  scene.flow(columns.at(-1), output, "× Wᴼ", 1);
};
