// What groups of attempts add up to, as evidence/summary.py has it, and how figures are written.
"use strict";
umpire.figures = {
  of(groups) {
    const sum = { passed: 0, evaluated: 0, unavailable: 0, missing: 0, priced: 0, spent: 0, repairs: 0 };
    const owners = { m: 0, p: 0, h: 0, s: 0, "-": 0 };
    let differing = 0;
    const times = [];
    const scenarios = new Set();
    for (const group of groups) {
      scenarios.add(group.scenario);
      for (let at = 0; at < group.letters.length; at++) {
        const letter = group.letters[at];
        owners[group.owners[at]]++;
        differing += group.byRule.published[at] === "f" && group.byRule.umpire[at] !== "f";
        if (letter === "u" || letter === "r") {
          sum.unavailable++;
          sum.missing += letter === "u";
          continue;
        }
        sum.evaluated++;
        sum.passed += letter === "p";
        if (group.times[at] !== null) times.push(group.times[at]);
        if (group.costs[at] !== null) {
          sum.priced++;
          sum.spent += group.costs[at];
          sum.repairs += letter === "p";
        }
      }
    }
    const sorted = Float64Array.from(times).sort();
    const middle = (sorted.length - 1) / 2;
    return Object.assign(sum, {
      owners,
      differing,
      trials: sum.evaluated + sum.unavailable,
      scenarios: scenarios.size,
      isPooled: scenarios.size < groups.length,
      rate: sum.evaluated ? sum.passed / sum.evaluated : null,
      interval: sum.evaluated ? umpire.figures.wilson(sum.passed, sum.evaluated) : null,
      time: sorted.length ? (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2 : null,
      cost: sum.repairs ? sum.spent / sum.repairs : null,
    });
  },

  wilson(passed, evaluated) {
    const z = 1.959964;
    const rate = passed / evaluated;
    const pull = (z * z) / evaluated;
    const reach = z * Math.sqrt((rate * (1 - rate)) / evaluated + pull / (4 * evaluated));
    return [-1, 1].map((side) => Math.min(1, Math.max(0, (rate + pull / 2 + side * reach) / (1 + pull))));
  },

  // Of three attempts: red at 0 or 1, yellow at 2, green at 3. More attempts keep those proportions.
  grade({ passed, evaluated, missing }) {
    if (missing || evaluated < 3) return "gray";
    if (passed === evaluated) return "green";
    return passed * 3 >= evaluated * 2 ? "yellow" : "red";
  },

  number: (value) => value.toLocaleString("en"),
  count: (value, noun) => `${umpire.figures.number(value)} ${noun}${value === 1 ? "" : "s"}`,
  percent: (value) => (value === null ? "–" : `${Math.round(value * 100)}%`),
  dollars(value) {
    if (value >= 1 || value === 0) return `$${value.toFixed(2)}`;
    return `$${value.toFixed(value >= 0.001 ? 3 : 5)}`;
  },
  range: ({ interval }) => (interval ? interval.map((end) => Math.round(end * 100)).join("–") + "%" : "–"),
  version: (group) =>
    `v${group.version.slice(0, 8)}${group.verifier ? `, verifier ${group.verifier.slice(0, 8)}` : ""}`,

  time(seconds) {
    if (seconds === null || seconds === undefined) return "–";
    const whole = Math.round(seconds);
    if (whole < 60) return `${seconds < 10 ? seconds.toFixed(1) : whole} s`;
    return `${Math.floor(whole / 60)} m ${String(whole % 60).padStart(2, "0")} s`;
  },

  OWNERS: { m: "model", p: "provider", h: "harness", s: "scenario" },

  // Whose the failures were, whichever rule counts them.
  blame({ owners }) {
    const owned = Object.entries(umpire.figures.OWNERS).filter(([letter]) => owners[letter]);
    return owned.map(([letter, owner]) => `${owners[letter]} the ${owner}'s`).join(", ");
  },

  costPerRepair({ cost, priced, evaluated }) {
    if (cost === null) return priced ? "no repair" : "unknown";
    return (priced < evaluated ? "~" : "") + umpire.figures.dollars(cost);
  },
};

// Pieces that several views show.
umpire.parts = {
  setup: ({ harness, provider, model, reasoning, isControl }) => {
    if (!model) return isControl ? "tests the scenario" : "no model";
    return [harness, provider ?? "provider unknown", reasoning].filter(Boolean).join(" · ");
  },

  name(configuration, asId = false) {
    const { h } = umpire;
    const modelName = asId || configuration.hasTwin ? configuration.model : configuration.family;
    const title = configuration.model ? modelName : configuration.harness;
    return h(
      "span.name",
      { title: configuration.model },
      h("b", {}, title),
      h("small", {}, umpire.parts.setup(configuration)),
    );
  },

  spoken: (configuration) => `${configuration.model ?? configuration.harness} (${umpire.parts.setup(configuration)})`,

  rate(figures) {
    const { h, figures: write } = umpire;
    const [low, high] = figures.interval ?? [0, 0];
    const style = { "--low": low, "--high": high, "--rate": figures.rate ?? 0 };
    const pooled = figures.isPooled && h("abbr", { title: "Pools versions of a scenario or of its verifier" }, "*");
    return h(
      "span.rate",
      {},
      h("b", {}, write.percent(figures.rate), pooled),
      figures.interval && h("span.bar", { style, "aria-hidden": "true" }),
      h(
        "small",
        {},
        `${write.number(figures.passed)}/${write.number(figures.evaluated)} · `,
        h("span.range", {}, write.range(figures)),
      ),
    );
  },

  picker(app, configuration) {
    return umpire.h("input", {
      type: "checkbox",
      id: `pick-${configuration.id}`,
      checked: app.picks().includes(configuration.id),
      "aria-label": `Compare ${umpire.parts.spoken(configuration)}`,
      onchange: () => app.togglePick(configuration.id),
    });
  },

  // At most `size` of the items, and the buttons that turn the page.
  paged(app, items, size, key, noun) {
    const { h, figures: write } = umpire;
    const last = Math.max(1, Math.ceil(items.length / size));
    const page = Math.min(last, Math.max(1, parseInt(app.get(key)) || 1));
    const turn = (text, to) =>
      h(
        "button",
        { id: `${key}-${text}`, type: "button", disabled: to < 1 || to > last, onclick: () => app.set({ [key]: to }) },
        text,
      );
    const shown = `${noun} ${(page - 1) * size + 1}–${Math.min(items.length, page * size)} of ${write.number(items.length)}`;
    const pager = last > 1 && h("p.pager", {}, turn("Previous", page - 1), shown, turn("Next", page + 1));
    return [items.slice((page - 1) * size, page * size), pager];
  },
};
