// Cost per repair against pass rate. The cost axis is logarithmic, with a place of its own for what was free.
"use strict";
umpire.plot = {
  MOST: 300,

  view(app) {
    const { h, figures, parts, plot } = umpire;
    const priced = app.rows.filter((row) => row.figures.cost !== null);
    const points = priced.slice(0, plot.MOST);
    const [listed, pager] = parts.paged(app, app.rows, 50, "page", "Configurations");
    const notes = [
      "Up and to the left is better. A line through a point is its 95% interval. A point is filled if no cheaper one has as high a lower bound. Where a name does not fit, a point may have its number in the table.",
      app.rows.length > priced.length &&
        `Not plotted, because the cost is unknown or nothing was repaired: ${figures.count(app.rows.length - priced.length, "configuration")}.`,
      priced.length > points.length && `Only the first ${plot.MOST} are plotted; filter to see others.`,
    ];
    const row = ({ configuration, figures: own }, at) =>
      h(
        "tr",
        {},
        h("td.figure.number", {}, app.rows.indexOf(listed[at]) + 1),
        h("th", { scope: "row" }, h("label", {}, parts.picker(app, configuration), parts.name(configuration))),
        h("td", {}, parts.rate(own)),
        [figures.costPerRepair(own), figures.time(own.time), own.scenarios].map((value) => h("td.figure", {}, value)),
      );
    const heads = ["Per repair", "Median time", "Scenarios"].map((text) => h("th.figure", { scope: "col" }, text));
    const head = h(
      "tr",
      {},
      ["No.", "Configuration", "Pass rate, 95% interval"].map((text) => h("th", { scope: "col" }, text)),
      heads,
    );
    return [
      h(
        "figure.plot",
        {},
        points.length > 0 && plot.draw(app, points),
        h("figcaption.quiet", {}, notes.filter(Boolean).join(" ")),
      ),
      h("div.scroll", {}, h("table.list", {}, h("thead", {}, head), h("tbody", {}, listed.map(row)))),
      pager,
    ];
  },

  // The fewest of its fields that no other point has too.
  nameOf(configuration, all) {
    const fields = ["family", "reasoning", "harness", "provider", "model"];
    const words = [configuration.family];
    let alike = all.filter((other) => other !== configuration);
    for (const field of fields) {
      const same = alike.filter((other) => other[field] === configuration[field]);
      if (field !== "family" && same.length < alike.length) words.push(configuration[field] ?? (field === "provider" ? "provider unknown" : "default"));
      alike = same;
    }
    return words.join(" · ");
  },

  // A label goes where its edge and its middle are both nearest to its own point. If its name fits nowhere, its number in
  // the table is tried.
  place(spots, area) {
    const pen = document.createElement("canvas").getContext("2d");
    pen.font = `11.5px ${getComputedStyle(document.body).fontFamily}`;
    const all = spots.map((spot) => spot.row.configuration);
    const taken = spots.map(({ x, y }) => ({ x, y, wide: 7, high: 7 })); // a middle, and half of each side
    const apart = (a, b) => [Math.abs(a.x - b.x) - a.wide - (b.wide ?? 0), Math.abs(a.y - b.y) - a.high - (b.high ?? 0)];
    const fromEdge = (box, spot) => Math.hypot(...apart(box, spot).map((gap) => Math.max(0, gap)));
    const fromMiddle = (box, spot) => Math.hypot(box.x - spot.x, box.y - spot.y);
    const isNearest = (box, spot) =>
      spots.every((other) => other === spot || [fromEdge, fromMiddle].every((far) => far(box, other) > far(box, spot) + 3));
    const isFree = (box) =>
      box.x - box.wide > area.left &&
      box.x + box.wide < area.right &&
      box.y - box.high > area.top &&
      box.y + box.high < area.bottom &&
      taken.every((other) => Math.max(...apart(box, other)) >= 0);
    const placed = new Map();
    const attempt = (spot, words) => {
      const [wide, high] = [pen.measureText(words).width / 2 + 1, 7];
      const side = wide + 8;
      const steps = [[0, -15], [0, 15], [side, 0], [-side, 0], [wide, -15], [-wide, -15], [wide, 15], [-wide, 15]];
      const boxes = steps.map(([dx, dy]) => ({ x: spot.x + dx, y: spot.y + dy, wide, high }));
      const box = boxes.find((box) => isFree(box) && isNearest(box, spot));
      if (!box) return;
      taken.push(box);
      placed.set(spot, { spot, words, box });
    };
    const labelled = spots.slice(0, 60);
    for (const spot of labelled) attempt(spot, umpire.plot.nameOf(spot.row.configuration, all));
    for (const spot of labelled) if (!placed.has(spot)) attempt(spot, String(spot.number));
    return [...placed.values()];
  },

  draw(app, points) {
    const { h, figures, parts, plot } = umpire;
    const width = Math.max(300, document.getElementById("view").clientWidth - 26);
    const [height, left, right, top, bottom] = [width < 600 ? 380 : 500, 46, 22, 40, 46];
    const costs = points.map((row) => row.figures.cost).filter(Boolean);
    const first = Math.floor(Math.log10(Math.min(...costs, 1)) * 2 - 0.2) / 2;
    const last = Math.max(first + 1, Math.ceil(Math.log10(Math.max(...costs, 0.001)) * 2 + 0.2) / 2);
    const start = left + (costs.length < points.length ? 52 : 0);
    const x = (cost) =>
      cost ? start + ((Math.log10(cost) - first) / (last - first)) * (width - right - start) : left + 18;
    const lowest = Math.min(0.8, Math.floor(Math.min(...points.map((row) => row.figures.interval[0])) * 10) / 10);
    const y = (rate) => top + ((1 - rate) / (1 - lowest)) * (height - top - bottom);
    const line = (kind, x1, y1, x2, y2) => h(`svg:line.${kind}`, { x1, y1, x2, y2 });
    const text = (kind, at, anchor, words) =>
      h(`svg:text.${kind}`, { x: at[0], y: at[1], "text-anchor": anchor }, words);

    const axes = [
      text("axis", [(left + width) / 2, height - 6], "middle", "Cost per repair"),
      text("axis", [4, 12], "start", "Pass rate"),
    ];
    for (let tenth = Math.round(lowest * 10); tenth <= 10; tenth++) {
      axes.push(
        line("grid", left, y(tenth / 10), width - right, y(tenth / 10)),
        text("axis", [left - 8, y(tenth / 10) + 4], "end", `${tenth * 10}%`),
      );
    }
    for (let half = first * 2; half <= last * 2; half++) {
      const cost = Number((10 ** Math.floor(half / 2) * (half % 2 ? 3 : 1)).toPrecision(1));
      if (x(cost) >= start && (width >= 600 || half % 2 === 0)) {
        axes.push(
          line("grid", x(cost), top, x(cost), height - bottom),
          text(
            "axis",
            [x(cost), height - bottom + 18],
            "middle",
            cost >= 0.1 && cost < 1 ? `$${cost.toFixed(2)}` : `$${cost}`,
          ),
        );
      }
    }
    if (start > left) axes.push(text("axis", [x(0), height - bottom + 18], "middle", "free"));

    const isUnbeaten = ({ figures: own }) =>
      !points.some(({ figures: other }) => other.cost < own.cost && other.interval[0] >= own.interval[0]);
    const dot = (row) => {
      const { configuration, figures: own } = row;
      const isPicked = app.picks().includes(configuration.id);
      const words = `${parts.spoken(configuration)}: ${own.passed} of ${own.evaluated} passed, ${figures.costPerRepair(own)} a repair`;
      const pick = () => app.togglePick(configuration.id);
      const onkeydown = (event) => {
        if (![" ", "Enter"].includes(event.key)) return;
        event.preventDefault();
        pick();
      };
      return h(
        `svg:g.point.${isUnbeaten(row) ? "best" : ""}`,
        {
          id: `point-${configuration.id}`,
          tabindex: 0,
          role: "checkbox",
          "aria-checked": String(isPicked),
          "aria-label": words,
          onclick: pick,
          onkeydown,
        },
        h("svg:title", {}, words),
        line("interval", x(own.cost), y(own.interval[0]), x(own.cost), y(own.interval[1])),
        h("svg:circle", { cx: x(own.cost), cy: y(own.rate), r: isPicked ? 8 : 5.5 }),
      );
    };
    const spots = points.map((row) => ({ row, number: app.rows.indexOf(row) + 1, x: x(row.figures.cost), y: y(row.figures.rate) }));
    spots.sort((a, b) => isUnbeaten(b.row) - isUnbeaten(a.row));
    const area = { left, right: width, top: top - 24, bottom: height - bottom };
    const labels = plot
      .place(spots, area)
      .map(({ spot, words, box }) =>
        h(
          "svg:text.label",
          { x: box.x, y: box.y + 4, "text-anchor": "middle", "data-point": spot.row.configuration.id },
          words,
        ),
      );
    return h(
      "svg:svg",
      { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Cost per repair against pass rate" },
      axes,
      points.map(dot),
      labels,
    );
  },
};
