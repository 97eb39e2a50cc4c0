// One query's scores or weights: a bar beside each key, and a ribbon from each key to the query.

const FAINTEST_LINK = 0.12; // of the queries that are not followed, weaker links are left out

function barLabel(scene, id, keys, key, place, lit, properties) {
  if (!scene.hasRoom(keys, key, [lit])) return;
  const style = key === lit ? "figure followed" : "figure";
  scene.text(id, "", place.end - 4, keys.y(key), { anchor: 1, size: keys.size - 1.5, style, ...properties });
}

/** Scaled and unscaled scores share an axis, so dividing shows as shrinking. */
function scoreBars(scene, keys, place, scores, { lit, hidden, unscaled, ghosts }) {
  const [low, high] = [Math.min(0, ...scores, ...unscaled), Math.max(0, ...scores, ...unscaled)];
  const x = (score) => place.x + 4 + ((score - low) / (high - low || 1)) * (place.w - 48);
  const bar = (score, key) => ({
    x: x(Math.min(0, score)),
    w: Math.max(1, Math.abs(x(score) - x(0))),
    y: keys.y(key),
    h: keys.thickness * 0.55,
    radius: 2,
    colour: scene.colours[score < 0 ? "quiet" : "key"],
  });
  for (const key of keys.rows) {
    if (ghosts) scene.add("box", `ghost.${key}`, { ...bar(unscaled[key], key), alpha: 0.16 });
    scene.add("box", `bar.${key}`, { ...bar(scores[key], key), alpha: hidden(key) ? 0 : key === lit ? 1 : 0.6 });
    barLabel(
      scene,
      `score.${key}`,
      keys,
      key,
      place,
      lit,
      hidden(key) ? { text: "−∞" } : { value: scores[key], format: decimal },
    );
  }
}

function weightBars(scene, keys, place, weights, { lit, hidden, prefix, colour }) {
  for (const key of keys.rows) {
    const bar = {
      x: place.x + 4,
      w: Math.max(1, weights[key] * (place.w - 48)),
      y: keys.y(key),
      h: keys.thickness * 0.55,
    };
    scene.add("box", `${prefix}bar.${key}`, {
      ...bar,
      radius: 2,
      colour,
      alpha: hidden(key) ? 0 : key === lit ? 1 : 0.6,
    });
    const label = hidden(key) ? { text: "−∞ → 0", alpha: 0.5 } : { value: weights[key], format: percent };
    barLabel(scene, `${prefix}weight.${key}`, keys, key, place, lit, label);
  }
}

function scoreThreads(scene, keys, queries, fan, scores, hidden) {
  const [low, high] = [Math.min(...scores), Math.max(...scores)];
  for (const key of keys.rows.filter((key) => !hidden(key))) {
    const share = (scores[key] - low) / (high - low || 1);
    const h = 0.8 + 2.2 * share ** 2;
    scene.add("ribbon", `link.${queries.followed}.${key}`, {
      x: fan.x,
      y: keys.y(key),
      h,
      x2: fan.end + 6,
      y2: queries.y(queries.followed),
      h2: h,
      colour: scene.colours.key,
      colour2: scene.colours.query,
      alpha: 0.25 + 0.55 * share,
      pulse: true,
    });
  }
}

/** Each as thick as its weight, so together they exactly fill the query that they reach. */
function weightRibbons(scene, weights, keys, queries, fan, [colour, colour2], prefix = "") {
  const whole = Math.max(8, Math.min(keys.thickness, queries.thickness));
  for (const query of queries.rows) {
    const followed = query === queries.followed;
    let top = queries.y(query) - whole / 2;
    weights.at(query).numbers.forEach((weight, key) => {
      const h = weight * whole;
      top += h;
      if (weight < (followed ? 0.002 : FAINTEST_LINK)) return;
      const shown = followed ? Math.max(h, 0.7) : (h * Math.min(whole, queries.thickness)) / whole / 2;
      scene.add("ribbon", `${prefix}link.${query}.${key}`, {
        x: fan.x,
        y: keys.y(key),
        h: shown,
        x2: fan.end + 6,
        y2: followed ? top - h / 2 : queries.y(query),
        h2: shown,
        colour,
        colour2,
        alpha: followed ? 0.72 : 0.13,
        pulse: followed,
      });
    });
  }
}
