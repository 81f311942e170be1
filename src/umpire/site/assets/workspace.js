// The workspace. Its whole state is the address's query, and every change draws it again from that.
"use strict";
umpire.Workspace = class {
  static VIEWS = {
    wall: ["Wall", umpire.wall],
    models: ["Models", umpire.cards],
    cost: ["Cost", umpire.plot],
    compare: ["Compare", umpire.comparison],
  };
  static FILTERS = ["q", "harness", "provider", "reasoning", "model", "repository", "scenario", "versions"];
  static ORDERS = {
    "": ["Surest", (row) => -(row.figures.interval?.[0] ?? -1)],
    rate: ["Pass rate", (row) => -(row.figures.rate ?? -1)],
    cost: ["Cost per repair", (row) => row.figures.cost ?? Number.MAX_VALUE],
    time: ["Time", (row) => row.figures.time ?? Number.MAX_VALUE],
    name: ["Name", (row) => row.configuration.alphabetical],
  };

  constructor({ configurations, scenarios, groups, ...rest }) {
    Object.assign(this, rest, { scenarios, trials: 0, verifiers: new Set(), drawn: null });
    for (const configuration of configurations) Object.assign(configuration, { groups: [], versions: new Map() });
    this.configurations = new Map(configurations.map((configuration) => [configuration.id, configuration]));
    const looks = (configuration) => `${configuration.family} ${umpire.parts.setup(configuration)}`;
    const byLooks = [...configurations].sort((a, b) => looks(a).localeCompare(looks(b)));
    byLooks.forEach((configuration, at) => {
      const neighbours = [byLooks[at - 1], byLooks[at + 1]].filter(Boolean);
      configuration.alphabetical = at;
      configuration.hasTwin = neighbours.some((other) => looks(other) === looks(configuration));
    });
    for (const [holder, place, version, verifier, isLatest, start, ours, published, owners, times, costs] of groups) {
      const [{ groups: own, versions }, scenario] = [configurations[holder], scenarios[place]];
      const byRule = { umpire: ours, published };
      own.push({ scenario, version, verifier, isLatest, start, byRule, owners, times, costs });
      versions.set(scenario, (versions.get(scenario) ?? 0) + 1);
      this.trials += ours.length;
      if (verifier) this.verifiers.add(verifier);
    }
    this.dialog = document.getElementById("cell");
    this.dialog.addEventListener("close", () => !this.dialog.open && this.get("cell") && this.leaveCell());
    this.dialog.addEventListener("click", (event) => event.target === this.dialog && this.dialog.close());
    document.getElementById("filters").append(...this.filters());
    document.getElementById("filters").addEventListener("submit", (event) => event.preventDefault());
    document.getElementById("workspace").hidden = false;
    addEventListener("popstate", () => this.draw());
    addEventListener("resize", () => this.draw());
    this.draw();
  }

  get(name) {
    return new URLSearchParams(location.search).get(name) ?? "";
  }

  address(changes) {
    const address = new URL(location.href);
    for (const [name, value] of Object.entries(changes)) {
      address.searchParams.delete(name);
      for (const item of [value].flat().filter(Boolean)) address.searchParams.append(name, item);
    }
    return address;
  }

  set(changes, { isTyping = false } = {}) {
    history[isTyping ? "replaceState" : "pushState"](null, "", this.address(changes));
    this.draw();
  }

  openCell(cell) {
    history.pushState({ isCell: true }, "", this.address({ cell }));
    this.draw();
  }

  // Closing takes the dialog out of the history, so that Back does not open it again.
  leaveCell() {
    if (history.state?.isCell) history.back();
    else history.replaceState(null, "", this.address({ cell: "" }));
  }

  get rule() {
    return this.get("rule") === "published" ? "published" : "umpire";
  }

  picks({ known = true } = {}) {
    const ids = new Set(new URLSearchParams(location.search).getAll("pick"));
    return [...ids].filter((id) => id && this.configurations.has(id) === known);
  }

  togglePick(id) {
    const picks = this.picks();
    this.set({ pick: picks.includes(id) ? picks.filter((other) => other !== id) : [...picks, id] });
  }

  filters() {
    const { h, Workspace } = umpire;
    const change = (name) => (event) =>
      this.set({ [name]: event.target.value, page: "", columns: "" }, { isTyping: name === "q" });
    const select = (name, title, options) =>
      h(
        "label",
        {},
        title,
        h(
          "select",
          { name, onchange: change(name) },
          options.map(([value, text]) => h("option", { value }, text)),
        ),
      );
    const inOrder = (values) => [...new Set(values)].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    const field = (name, title) => {
      const configurations = [...this.configurations.values()];
      const values = inOrder(configurations.map((configuration) => this.valueOf(configuration, name)));
      return select(name, title, [["", "All"], ...values.map((value) => [value, value])]);
    };
    const verifiers = inOrder(this.verifiers).map((version) => [`verifier:${version}`, `Verifier ${version.slice(0, 8)}`]);
    return [
      h(
        "label.search",
        {},
        "Search",
        h("input", { name: "q", type: "search", placeholder: "Model, harness or provider", oninput: change("q") }),
      ),
      field("harness", "Harness"),
      field("provider", "Provider"),
      field("reasoning", "Reasoning"),
      this.repositories.length > 0 &&
        select("repository", "Repository", [["", "All"], ...this.repositories.map(({ id, name }) => [id, name])]),
      select("scenario", "Scenario", [["", "All"], ...this.scenarios.map((scenario) => [scenario.id, scenario.title])]),
      select("versions", "Versions", [["", "Latest"], ["all", "Pool all"], ...verifiers]),
      select(
        "sort",
        "Order",
        Object.entries(Workspace.ORDERS).map(([value, [text]]) => [value, text]),
      ),
    ].filter(Boolean);
  }

  valueOf(configuration, name) {
    return configuration[name] ?? (name === "provider" ? "unknown" : "not set");
  }

  rowOf(id, scenario = this.get("scenario"), versions = this.get("versions")) {
    const configuration = this.configurations.get(id);
    const isOfVerifier = (group) => !versions.startsWith("verifier:") || versions === `verifier:${group.verifier}`;
    const isWanted = ({ id, repository }) =>
      (!scenario || id === scenario) && (!this.repository || repository === this.repository);
    const everyVersion = configuration.groups.filter((group) => isWanted(group.scenario) && isOfVerifier(group));
    const groups =
      versions === "all" || versions.startsWith("verifier:")
        ? everyVersion
        : everyVersion.filter((group) => group.isLatest);
    const byScenario = new Map();
    for (const group of groups) byScenario.set(group.scenario, [...(byScenario.get(group.scenario) ?? []), group]);
    return { configuration, everyVersion, byScenario, figures: umpire.figures.of(groups) };
  }

  select() {
    const { ORDERS } = umpire.Workspace;
    const { rule } = this;
    for (const { groups } of this.configurations.values()) for (const group of groups) group.letters = group.byRule[rule];
    const named = this.get("repository");
    this.repository = this.repositories.find(({ name }) => name === named)?.id ?? named;
    const words = this.get("q").toLowerCase().split(/\s+/);
    const wanted = ["harness", "provider", "reasoning", "model"]
      .map((name) => [name, this.get(name)])
      .filter(([, value]) => value);
    const searched = (configuration) => `${configuration.family} ${umpire.parts.spoken(configuration)}`.toLowerCase();
    const matches = (configuration) =>
      wanted.every(([name, value]) => this.valueOf(configuration, name) === value) &&
      words.every((word) => searched(configuration).includes(word));
    const [scenario, versions, sort] = ["scenario", "versions", "sort"].map((name) => this.get(name));
    const [, order] = ORDERS[Object.hasOwn(ORDERS, sort) ? sort : ""];
    this.rows = [...this.configurations.values()]
      .filter(matches)
      .map((configuration) => this.rowOf(configuration.id, scenario, versions))
      .filter((row) => row.figures.trials)
      .sort((a, b) => order(a) - order(b));
    this.columns = this.scenarios.filter((column) => this.rows.some((row) => row.byScenario.has(column)));
  }

  // The one that the address opens, if this site has it.
  cell() {
    const [, id, name] = this.get("cell").match(/^(\w+):(.*)$/s) ?? [];
    const configuration = this.configurations.get(id);
    const scenario = this.scenarios.find((candidate) => candidate.id === name);
    return configuration?.versions.has(scenario) ? { configuration, scenario } : null;
  }

  // The names in the address whose value this site does not have. A list that lacks the value has nothing selected.
  unknownNames() {
    const lists = [...document.querySelectorAll("#filters select")];
    const isKnown = {
      repository: false, // unless there is a list of them
      ...Object.fromEntries(lists.map((list) => [list.name, list.selectedIndex >= 0])),
      view: Object.hasOwn(umpire.Workspace.VIEWS, this.get("view")),
      rule: this.get("rule") === this.rule,
      cell: this.cell(),
    };
    return Object.keys(isKnown).filter((name) => this.get(name) && !isKnown[name]);
  }

  draw() {
    const cell = this.cell();
    const unknownCell = cell ? "" : this.get("cell");
    const state = `${this.address({ cell: unknownCell }).search} ${this.get("view") === "cost" && innerWidth}`;
    if (state !== this.drawn) this.drawView();
    this.drawn = state;
    if (!cell) return this.dialog.close();
    if (this.dialog.open && this.dialog.dataset.cell === this.get("cell")) return;
    this.dialog.dataset.cell = this.get("cell");
    umpire.attempts.fill(this.dialog, this, cell.configuration, cell.scenario);
    if (!this.dialog.open) this.dialog.showModal();
  }

  drawView() {
    const { h, Workspace } = umpire;
    const name = Object.hasOwn(Workspace.VIEWS, this.get("view")) ? this.get("view") : "wall";
    const focused = document.activeElement?.id;
    const { scrollLeft, scrollTop } = document.getElementById("wall") ?? {};
    this.select();
    for (const control of document.getElementById("filters").elements) {
      const value = control.name === "repository" ? this.repository : this.get(control.name);
      if (control.value !== value) control.value = value;
    }
    for (const total of document.querySelectorAll("[data-total]")) {
      total.textContent = umpire.figures.number(this.totals[this.rule][total.dataset.total]);
    }
    document.getElementById("principle").hidden = this.rule === "published";
    const kinds = [this.rule === "published" && "published", this.get("versions") === "all" && "pooled"];
    document.getElementById("ranking").href = `${["configurations", ...kinds.filter(Boolean)].join("-")}.csv`;
    const tabs = Object.entries(Workspace.VIEWS).map(([view, [title]]) => {
      const picked = view === "compare" && this.picks().length > 0 && h("span.badge", {}, this.picks().length);
      return this.link(
        { view: view === "wall" ? "" : view, page: "", columns: "" },
        { id: `tab-${view}`, "aria-current": view === name && "page" },
        title,
        picked,
      );
    });
    const content =
      this.rows.length || name === "compare"
        ? Workspace.VIEWS[name][1].view(this)
        : [h("p.empty", {}, "No trial matches these filters.")];
    document.getElementById("views").replaceChildren(...tabs);
    document.getElementById("notices").replaceChildren(...this.notices().filter(Boolean));
    document.getElementById("showing").replaceChildren(...this.showing().filter(Boolean));
    document.getElementById("view").replaceChildren(...content.filter(Boolean));
    document.getElementById("wall")?.scrollTo(scrollLeft, this.page === this.get("page") ? scrollTop : 0);
    this.page = this.get("page");
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  notices() {
    const { h, figures } = umpire;
    const repository = this.repositories.find(({ id }) => id === this.repository);
    const unknown = this.picks({ known: false });
    const unknownNames = this.unknownNames();
    const isPublished = this.rule === "published";
    return [
      repository &&
        h(
          "section.verdict",
          { id: "answer" },
          h("h2", {}, `The best arm for ${repository.name}`),
          repository.answer.map((line) => h("p", {}, line)),
        ),
      unknown.length > 0 &&
        h(
          "p.verdict",
          { role: "alert" },
          `The address picks ${figures.count(unknown.length, "configuration")} that this site does not have: ${unknown.join(", ")}. `,
          this.link({ pick: this.picks() }, {}, "Take out of the address"),
        ),
      unknownNames.length > 0 &&
        h(
          "p.verdict",
          { role: "alert" },
          `The address asks for what this site does not have: ${unknownNames.map((name) => `${name}=${this.get(name)}`).join(", ")}. `,
          this.link(Object.fromEntries(unknownNames.map((name) => [name, ""])), {}, "Take out of the address"),
        ),
      this.differing > 0 &&
        !repository &&
        h(
          "p.quiet",
          { id: "rule" },
          isPublished ? "These are the figures as published. " : "These figures follow Umpire's rule. ",
          h("a", { href: "sources.html#recounted" }, figures.count(this.differing, "trial")),
          isPublished ? " would not count as failed by Umpire's rule. " : " that were published as failed count otherwise here. ",
          this.link(
            { rule: isPublished ? "" : "published" },
            { id: "switch-rule" },
            isPublished ? "Count by Umpire's rule" : "Count as published",
          ),
        ),
    ];
  }

  showing() {
    const { figures, Workspace } = umpire;
    const shown = this.rows.reduce((sum, row) => sum + row.figures.trials, 0);
    const hasOthers =
      !this.get("versions") && this.rows.some((row) => row.everyVersion.some((group) => !group.isLatest));
    const isFiltered = Workspace.FILTERS.some((name) => this.get(name));
    return [
      `Showing ${figures.number(shown)} of ${figures.count(this.trials, "trial")}, in ${figures.count(this.rows.length, "configuration")}. `,
      hasOthers && "Each cell holds only the version of its scenario and verifier that was tried last. ",
      hasOthers && this.link({ versions: "all" }, {}, "Pool all versions"),
      this.rows.some((row) => row.figures.isPooled) &&
        "A rate with * pools versions of a scenario or of its verifier. ",
      " ",
      isFiltered &&
        this.link(
          Object.fromEntries([...Workspace.FILTERS, "page"].map((name) => [name, ""])),
          {},
          "Clear the filters",
        ),
    ];
  }

  link(changes, attributes, ...children) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.set(changes);
    };
    return umpire.h(
      "a",
      { ...attributes, href: this.address({ ...changes, cell: "" }).search || "?", onclick },
      children,
    );
  }
};

umpire.load("data/index.js").then(
  (index) => new umpire.Workspace(index),
  (error) => document.getElementById("main").append(umpire.h("p.empty", { role: "alert" }, error.message)),
);
