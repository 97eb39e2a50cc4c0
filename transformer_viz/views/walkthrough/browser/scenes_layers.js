// The rest of a layer, and whole stacks of them.

SCENES.add_norm = (scene) => {
  const { lesson, words, model } = scene;
  const { x, attended, sum, residual } = lesson.vectors;
  const lanes = scene.lanes(scene.first);
  scene.tokens(lanes);
  const normalising = model.norm === "post";
  const places = scene.spread(normalising ? [1, 1, 1, 1] : [1, 1, 1], 46);
  const reach = Math.max(x.reach, attended.reach, sum.reach);
  const kept = scene.column("x", x, lanes, places[0], { title: fill(words.layerInput, lesson.looks.main), reach });
  const update = scene.column("attended", attended, lanes, places[1], { role: "value", title: words.attended, reach });
  const added = scene.column(normalising ? "sum" : "residual", sum, lanes, places[2], {
    title: words.sum,
    reach,
    delay: 0.5,
  });
  scene.sign(kept, update, "+");
  scene.sign(update, added, "=");
  if (!normalising) return;
  scene.flow(
    added,
    scene.column("residual", residual, lanes, places[3], { title: model.normaliser, reach, delay: 1 }),
    "",
    1,
  );
};

SCENES.feed_forward = (scene) => {
  const { lesson, words, model, first } = scene;
  const { x, residual, hidden, fed, passed } = lesson.vectors;
  const { layer } = lesson.looks.main;
  const lanes = scene.lanes(first);
  scene.tokens(lanes);
  const places = scene.spread([1, 3.2, 1, 1], 50);
  const slim = { thickness: lanes.pitch * 0.6 };
  const read = model.parallel ? "x" : "residual";
  const summed = model.norm === "post" ? model.normaliser : words.sum;
  const input = scene.column(read, { x, residual }[read], lanes, places[0], {
    ...slim,
    title: model.parallel ? fill(words.layerInput, { layer }) : summed,
  });
  const wide = scene.column("hidden", hidden, lanes, places[1], {
    role: "key",
    title: `${words.hidden} · ${model.activation}`,
    thickness: lanes.pitch * 0.92,
    from: read,
    whole: true,
    ...(hidden.shape[1] < hidden.length && {
      note: fill(words.busiest, { count: hidden.length.toLocaleString("en"), shown: hidden.shape[1] }),
    }),
  });
  const narrow = scene.column("fed", fed, lanes, places[2], { ...slim, role: "value", title: words.fed, delay: 0.6 });
  const output = scene.column(`state.${first}.${layer + 1}`, passed, lanes, places[3], {
    ...slim,
    title: fill(words.layerOutput, { layer }),
    delay: 1,
  });
  scene.flow(input, wide, "× W₁", 0.2);
  scene.flow(wide, narrow, "× W₂", 0.6);
  scene.flow(narrow, output, model.norm === "post" ? `+ ${words.norm}` : "+", 1);
};

SCENES.stack = (scene) => {
  const { lesson, words, first } = scene;
  const lanes = scene.lanes(first);
  scene.tokens(lanes);
  const [place] = scene.spread([1], 0);
  const { layer: opened } = lesson.looks.main;
  const columns = layersOf(scene, lanes, place, `state.${first}.${opened + 1}`);
  scene.caption("stack", place, words[first]);
  columns.slice(1).forEach((column, layer) => {
    const before = columns[layer];
    const text = column.x - before.x > 62 ? fill(words.layer, { layer }) : `${layer}`;
    const style = layer === opened ? "caption query" : "note";
    scene.text(`layer.${layer}`, text, (before.end + column.x) / 2, scene.top - 12, { style, size: 12 });
  });
};

/** A stack's vectors between its layers, joined by one head's strongest links in each. */
function layersOf(scene, lanes, place, from = null) {
  const { words, colours } = scene;
  const { stack } = lanes;
  const { states, keys, weights } = scene.lesson.layers[stack];
  const count = states.shape[0];
  const gap = (0.52 * place.w) / (count - 0.5);
  const columns = scene.spread(Array(count).fill(1), gap, place.x, place.end).map((column, at) => {
    const title = at ? fill(words.layerOutput, { layer: at - 1 }) : words.input;
    return scene.column(`state.${stack}.${at}`, states.at(at), lanes, column, {
      title,
      from,
      delay: at / count,
      captioned: false,
    });
  });
  keys.forEach((byQuery, layer) =>
    byQuery.forEach((strongest, query) =>
      strongest.forEach((key, rank) => {
        const weight = weights.at(layer).at(query).numbers[rank];
        const followed = query === lanes.followed;
        if (weight < (followed ? 0.05 : 2 * FAINTEST_LINK)) return;
        const h = Math.max(0.7, weight * Math.min(Math.max(lanes.thickness, 8) * (followed ? 0.42 : 0.2), gap / 4));
        const colour = colours[followed ? "query" : "stream"];
        const resting = scene.lesson.tokens[stack][key].special || (stack === "decoder" && key === 0); // where idle heads look
        scene.add("ribbon", `layer-link.${stack}.${layer}.${query}.${key}`, {
          x: columns[layer].end,
          y: lanes.y(key),
          h,
          x2: columns[layer + 1].x,
          y2: lanes.y(query),
          h2: h,
          colour,
          colour2: colour,
          alpha: (followed ? 0.85 : 0.24) * (resting ? 0.3 : 1),
          pulse: followed,
          delay: 0.4 + (0.6 * layer) / count,
        });
      }),
    ),
  );
  return columns;
}

SCENES.overview = (scene) => {
  const { lesson, words, colours, labelWidth, first, last } = scene;
  const [source, target] = [scene.lanes(first), scene.lanes(last)];
  const right = scene.width - (lesson.candidates.length ? labelWidth + 6 : 6);
  const captioned = (lanes, place) => {
    layersOf(scene, lanes, place);
    scene.caption(
      lanes.stack,
      place,
      `${words[lanes.stack]} × ${lesson.layers[lanes.stack].heads.length}`,
      words.layersNote,
      "stream",
    );
  };
  if (first === last) {
    scene.tokens(source);
    captioned(source, scene.spread([1], 0, labelWidth, right)[0]);
  } else {
    const [encoder, fan, decoder] = scene.spread([1, 0.42, 1], 0, labelWidth, right);
    const look = lesson.looks.cross;
    scene.tokens(source, { right: encoder.end + 4 });
    for (const row of target.rows) {
      scene.add("box", `lane.decoder.${row}`, {
        x: decoder.x - 4,
        w: scene.width - decoder.x + 4,
        y: target.y(row),
        h: target.pitch,
        radius: 6,
        colour: colours.quiet,
        alpha: row === target.followed ? 0.13 : 0,
        follows: { decoder: row },
      });
    }
    captioned(target, decoder);
    captioned(source, encoder);
    weightRibbons(
      scene,
      look.weights,
      source,
      target,
      { x: fan.x, end: fan.end - 6 },
      [colours.key, colours.query],
      "cross.",
    );
    scene.caption("cross", fan, words.crossKind, fill(words.layerAndHead, look), "query");
  }
  if (!lesson.candidates.length) return;
  scene.caption(
    "prediction",
    { middle: right + labelWidth / 2, w: labelWidth - 36 },
    lesson.candidates.every((row) => !row.length || row.some(({ chosen }) => chosen)) ? words.outcome : words.prediction,
  );
  for (const row of target.rows.filter((row) => lesson.candidates[row].length && scene.hasRoom(target, row))) {
    const candidates = lesson.candidates[row];
    const chosen = candidates.find((candidate) => candidate.chosen);
    scene.text(`predicted.${row}`, (chosen ?? candidates[0]).label, right + 10, target.y(row), {
      anchor: 0,
      size: target.size,
      room: labelWidth - 6,
      style: row === target.followed ? "token followed" : "token",
      alpha: chosen || row === target.followed ? 1 : 0.5,
    });
  }
};
