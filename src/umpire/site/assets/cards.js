// A card for each model family, with its configurations beneath. A card adds up nothing across them.
"use strict";
umpire.cards = {
  view(app) {
    const { h, parts, cards } = umpire;
    const families = new Map();
    for (const row of app.rows) {
      const { family } = row.configuration;
      if (!families.has(family)) families.set(family, []);
      families.get(family).push(row);
    }
    const [shown, pager] = parts.paged(app, [...families], 30, "page", "Families");
    return [
      h(
        "div.cards",
        {},
        shown.map(([family, rows]) => cards.card(app, family, rows)),
      ),
      pager,
    ];
  },

  card(app, family, rows) {
    const { h, figures, parts } = umpire;
    const trials = rows.reduce((sum, row) => sum + row.figures.trials, 0);
    const fact = (term, value) => h("div", {}, h("dt", {}, term), h("dd", {}, value));
    const item = ({ configuration, figures: own }) =>
      h(
        "li",
        {},
        h("label", {}, parts.picker(app, configuration), parts.name(configuration, true)),
        parts.rate(own),
        h(
          "dl.facts",
          {},
          fact("Time", figures.time(own.time)),
          fact("Per repair", figures.costPerRepair(own)),
          fact("Scenarios", own.scenarios),
          fact("Unavailable", own.unavailable),
        ),
        figures.blame(own) && h("p.quiet.blame", {}, `Failures: ${figures.blame(own)}`),
      );
    const size = `${figures.count(rows.length, "configuration")} · ${figures.count(trials, "trial")}`;
    return h(
      "section.card",
      {},
      h("header", {}, h("h2", {}, family), h("small", {}, size)),
      h("ul", {}, rows.map(item)),
    );
  },
};
