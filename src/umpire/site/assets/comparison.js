// Configurations side by side: over all that each has tried, and like for like.
"use strict";
umpire.comparison = {
  view(app) {
    const { h, figures, parts, wall, comparison } = umpire;
    const rows = app.picks().map((id) => app.rowOf(id));
    const others = app.rows.filter((row) => !app.picks().includes(row.configuration.id));
    const choice = h(
      "select",
      { id: "add", "aria-label": "Add a configuration" },
      h("option", { value: "" }, "Choose a configuration…"),
      others.map(({ configuration }) => h("option", { value: configuration.id }, parts.spoken(configuration))),
    );
    const onsubmit = (event) => {
      event.preventDefault();
      choice.focus();
      if (choice.value) app.togglePick(choice.value);
    };
    const add = h("form.add", { onsubmit }, choice, h("button", { type: "submit" }, "Add"));
    if (!rows.length)
      return [add, h("p.empty", {}, "Add two or more configurations here, or tick them in any other view.")];

    const key = (group) => JSON.stringify([group.scenario.id, group.version, group.verifier]);
    const tried = rows.map((row) => new Set(row.everyVersion.filter((group) => /[pf]/.test(group.letters)).map(key)));
    const common = rows[0].everyVersion.filter((group) => tried.every((keys) => keys.has(key(group))));
    const lastOfEach = new Map(common.map((group) => [group.scenario, group])).values();
    const wanted = new Set([...(app.get("versions") === "all" ? common : lastOfEach)].map(key));
    const shared = rows.map((row) => figures.of(row.everyVersion.filter((group) => wanted.has(key(group)))));
    const line = (title, cells) =>
      h(
        "tr",
        {},
        h("th", { scope: "row" }, title),
        cells.map((cell) => h("td", {}, cell)),
      );
    const section = (title, ...lines) =>
      h("tbody", {}, h("tr.section", {}, h("th", { colspan: rows.length + 1, scope: "rowgroup" }, title)), lines);
    const measures = (all) => [
      line("Pass rate, 95% interval", all.map(parts.rate)),
      line(
        "Median time",
        all.map((sum) => figures.time(sum.time)),
      ),
      line("Cost per repair", all.map(figures.costPerRepair)),
      line(
        "Unavailable",
        all.map((sum) => sum.unavailable),
      ),
      line(
        "Failures",
        all.map((sum) => figures.blame(sum) || "none"),
      ),
    ];
    const scenarios = app.scenarios.filter((scenario) => rows.some((row) => row.byScenario.has(scenario)));
    const [listed, pager] = parts.paged(app, scenarios, 100, "columns", "Scenarios");
    const cell = (row, scenario) =>
      h(
        "span.versioned",
        {},
        wall.cell(app, row, scenario),
        h("small", {}, (row.byScenario.get(scenario) ?? []).map(figures.version).join("; ")),
      );
    const head = rows.map(({ configuration }) =>
      h("th", { scope: "col" }, h("label", {}, parts.picker(app, configuration), parts.name(configuration))),
    );
    const table = h(
      "table.list.compare",
      {},
      h("thead", {}, h("tr", {}, h("td"), head)),
      rows.length > 1 &&
        shared[0].evaluated > 0 &&
        section(
          `Like for like: ${figures.count(shared[0].scenarios, "scenario")} that all tried, at the same versions`,
          measures(shared),
        ),
      section(
        "Everything that each tried, at every version",
        measures(rows.map((row) => figures.of(row.everyVersion))),
        line(
          "Scenarios",
          rows.map((row) => row.figures.scenarios),
        ),
      ),
      section(
        "By scenario",
        listed.map((scenario) =>
          line(
            scenario.title,
            rows.map((row) => cell(row, scenario)),
          ),
        ),
      ),
    );
    return [add, rows.length > 1 && h("p.verdict", {}, comparison.verdict(shared)), h("div.scroll", {}, table), pager];
  },

  verdict(shared) {
    if (!shared[0].evaluated)
      return "These share no scenario at the same version, so their rates are not like for like.";
    const [lows, highs] = [0, 1].map((end) => shared.map((sum) => sum.interval[end]));
    return Math.max(...lows) > Math.min(...highs)
      ? "On what they share, at least two of the intervals do not overlap."
      : "On what they share, the intervals overlap: these trials do not settle which repairs more.";
  },
};
