// From the text to the first layer's vectors.

const MOST_DIALS = 16;

SCENES.tokens = (scene) => {
  const { first } = scene;
  const tokens = scene.lesson.tokens[first];
  const { places, height } = scene.runningText(
    tokens.map(({ label }) => label),
    scene.height - 70,
    3.5,
  );
  const top = (scene.height - height + 70) / 2;
  const size = clamp(15, (1.9 * scene.width) / scene.lesson.text.length, 28);
  scene.text("text", scene.lesson.text, scene.width / 2, top - 54, { size, room: scene.width, style: "quoted" });
  tokens.forEach(({ label, id, special }, row) => {
    const place = { ...places[row], y: places[row].y + top };
    const lit = row === scene.followed[first];
    const written = scene.model.continues && row > scene.lesson.writtenRows[0];
    const role = written ? "query" : special ? "quiet" : "stream";
    scene.chip(`${first}.${row}`, label, place, { role, lit, follows: { [first]: row } });
    scene.text(`id.${row}`, `${id}`, place.x + place.w / 2, place.y + place.size * 1.3, {
      size: Math.max(7, place.size * 0.55),
      style: lit ? "figure followed" : "figure",
      delay: row / tokens.length,
    });
  });
};

SCENES.embeddings = (scene) => {
  const { lesson, words, first } = scene;
  const lanes = scene.lanes(first);
  scene.tokens(lanes);
  const ids = { middle: scene.labelWidth + 26, w: 44 };
  scene.caption("id", ids, words.id);
  for (const row of lanes.rows.filter((row) => scene.hasRoom(lanes, row))) {
    const style = row === lanes.followed ? "figure followed" : "figure";
    scene.text(`id.${row}`, `${lesson.tokens[first][row].id}`, ids.middle, lanes.y(row), {
      size: lanes.size - 1.5,
      style,
    });
  }
  const [place] = scene.spread([1], 0, scene.labelWidth + 110);
  const column = scene.column("embedding", lesson.vectors.embedding, lanes, place, {
    title: words.embedding,
    delay: 0.6,
  });
  scene.flow({ id: "id", end: ids.middle + 26, lanes, thickness: 2, colour: column.colour }, column, "", 0.5);
};

SCENES.positions = (scene) => {
  const lanes = scene.lanes(scene.first);
  scene.tokens(lanes);
  const draw = { rotary: turnedPositions, relative: relativePositions }[scene.model.positions] ?? addedPositions;
  draw(scene, lanes);
};

function addedPositions(scene, lanes) {
  const { words, model } = scene;
  const { embedding, position, input } = scene.lesson.vectors;
  const places = scene.spread([1, 1, 1], 48);
  const reach = Math.max(embedding.reach, position.reach, model.inputNorm ? 0 : input.reach);
  const left = scene.column("embedding", embedding, lanes, places[0], { title: words.embedding, reach });
  const times = model.positions === "none" ? 1 : clamp(1, Math.floor(reach / position.reach), 20);
  const middle = scene.column("position", position, lanes, places[1], {
    title: words.position,
    role: "position",
    reach: reach / times,
    ...(times > 1 && { note: fill(words.magnified, { times }) }),
  });
  const sum = scene.column("x", input, lanes, places[2], {
    title: words.input,
    from: "embedding",
    delay: 1,
    ...(model.inputNorm ? { note: model.normaliser } : { reach }),
  });
  scene.sign(left, middle, "+");
  if (model.inputNorm) scene.flow(middle, sum, "", 1);
  else scene.sign(middle, sum, "=");
}

function turnedPositions(scene, lanes) {
  const { words, lesson } = scene;
  const [left, right] = scene.spread([1, 2], 48);
  scene.column("embedding", lesson.vectors.embedding, lanes, left, { title: words.embedding });
  scene.caption("angles", right, words.angles, words.anglesNote, "position");
  for (const row of lanes.rows) {
    const angles = lesson.positions.at(row).numbers.subarray(0, MOST_DIALS);
    const alpha = row === lanes.followed ? 1 : 0.7;
    scene.add("dials", `dials.${row}`, {
      ...right,
      y: lanes.y(row),
      h: lanes.thickness,
      angles,
      alpha,
      colour: scene.colours.position,
    });
  }
}

function relativePositions(scene, lanes) {
  const { words, lesson } = scene;
  const [left, right] = scene.spread([1, 1.4], 48);
  scene.column("embedding", lesson.vectors.embedding, lanes, left, { title: words.embedding });
  scene.caption("bias", right, words.bias, fill(words.head, lesson.looks.main), "position");
  const [count, bias] = [lanes.rows.length, lesson.positions];
  const box = { x: right.x, w: right.w, y: lanes.y((count - 1) / 2), h: lanes.pitch * count };
  scene.matrix("bias", bias, box, { reach: 1.3 * bias.largest, role: "position", row: lanes.followed });
  if (right.w / count < 21) return;
  bias.at(lanes.followed).numbers.forEach((value, key) => {
    scene.text(`bias.${key}`, decimal(value), right.x + ((key + 0.5) * right.w) / count, lanes.y(lanes.followed), {
      size: 10.5,
    });
  });
}
