// Draws conversations, a page at a time. Each waits as JSON in a script of its own until it is shown.
"use strict";
{
  const { h } = umpire;
  const AT_ONCE = 10;
  const [FOLD_PAST, SHORTEST_FOLD] = [24, 3]; // steps
  // For each kind of step: its colours, its mark and its name.
  const STEPS = {
    prompt: ["plain", "»", "Prompt"],
    edit: ["plain", "✎", "Edit"],
    pass: ["green", "✓", "Check passed"],
    fail: ["red", "✕", "Check failed"],
    inconclusive: ["gray", "?", "Inconclusive check"],
    note: ["yellow.ruling", "i", "Note"],
    record: ["yellow.ruling", "~", "Bent test"],
    deny: ["red.ruling", "!", "Blocked"],
    bounce: ["red.ruling", "↩", "Sent back"],
    green: ["green", "■", "Turn ended green"],
    red: ["red", "■", "Turn ended red"],
    unchecked: ["yellow", "■", "Turn ended unchecked"],
  };
  const FOLD = ["plain", "⋯", "Uneventful steps"];
  const ROUTINE = ["prompt", "edit", "pass", "fail", "inconclusive"];
  const TURNS = ["green", "red", "unchecked"];
  const UNEVENTFUL = ["prompt", "edit", "pass", "inconclusive", "green"];
  // For each letter of a test's row. A failure's is the first of its origin.
  const RESULTS = {
    "+": ["green", "✓", "passed"],
    "~": ["yellow", "~", "bent, and not failing"],
    n: ["red", "N", "failed: new"],
    a: ["red", "A", "failed: already failing"],
    f: ["red", "F", "failed: flaky"],
    e: ["red", "E", "failed: the environment"],
    u: ["red", "✕", "failed: origin unknown"],
  };
  const stored = [...document.querySelectorAll("script[data-words]")];
  const mark = ([colours, sign]) => h(`span.cell.${colours}`, { "aria-hidden": "true" }, sign);
  const moment = (seconds) => new Date(seconds * 1000).toISOString().replace("T", " ");

  const bend = ({ subject, what, before, after }) => [
    h("p", {}, h("code", {}, subject), ` ${what}`),
    h("pre", {}, before && h("del.red", {}, `- ${before}`), after && h("ins.green", {}, `+ ${after}`)),
  ];

  const entry = (step, at) => {
    const when = [step.at && `${moment(step.at).slice(11, 16)} UTC`, step.agent && "a subagent"].filter(Boolean);
    const isOnlyBend = step.kind === "record" && step.bends;
    return h(
      "li",
      { tabindex: -1, value: at + 1 },
      h("small", {}, at + 1),
      mark(STEPS[step.kind]),
      h(
        "div",
        {},
        h("p", {}, h("b", {}, STEPS[step.kind][2]), " ", h("small", {}, when.join(" · "))),
        !isOnlyBend && step.text && h("p", {}, step.text),
        step.detail && h("p.quiet", {}, step.detail),
        step.bends?.map(bend),
      ),
    );
  };

  // The places of the rulings, and of the turns. Of turns in a row with one receipt, only the last.
  const worthListing = (steps) =>
    steps.flatMap((step, at) => {
      const nextTurn = () => steps.slice(at + 1).find(({ kind }) => TURNS.includes(kind));
      const isRepeated = TURNS.includes(step.kind) && nextTurn()?.text === step.text;
      return ROUTINE.includes(step.kind) || isRepeated ? [] : [at];
    });

  // Each column is the places of its steps. Failures, fixes, rulings and the edit before each keep a column of their own.
  const folded = ({ steps, rows }) => {
    const fixedAt = ({ cells }) => [...cells.matchAll(/[a-z] *[+~]|~ *\+/g)].map((fix) => fix.index + fix[0].length - 1);
    const fixes = rows.flatMap(fixedAt);
    const isEvent = (at) => at < steps.length && (!UNEVENTFUL.includes(steps[at].kind) || fixes.includes(at));
    const isKept = (at) => isEvent(at) || (steps[at].kind === "edit" && isEvent(at + 1)) || at === steps.length - 1;
    const runs = [[]];
    steps.forEach((_, at) => (isKept(at) ? runs.push([at], []) : runs.at(-1).push(at)));
    return runs.flatMap((run) => (run.length >= SHORTEST_FOLD ? [run] : run.map((at) => [at])));
  };

  // Between two results, a line keeps the colour of the earlier. Within a fold, a row has only one kind of result.
  const row = ({ name, cells }, columns) => {
    let colour = "";
    const cell = (places) => {
      const result = places.map((at) => RESULTS[cells[at]]).find(Boolean);
      if (!result) return h(`td.${colour && `was-${colour}`}`);
      colour = result[0];
      return h("td", { title: result[2] }, mark(result), h("span.unseen", {}, result[2]));
    };
    return h("tr", {}, h("th", { scope: "row" }, name), columns.map(cell));
  };

  // The row of steps is one tab stop, and the arrow keys move along it.
  const move = (event) => {
    const buttons = [...event.currentTarget.querySelectorAll("button")];
    const from = buttons.indexOf(event.target);
    const to = buttons[{ ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: buttons.length - 1 }[event.key]];
    if (!to) return;
    event.preventDefault();
    [event.target.tabIndex, to.tabIndex] = [-1, 0];
    to.focus();
  };

  const draw = (conversation) => {
    const { steps, rows, moreSteps, moreRows } = conversation;
    const [table, list] = [h("table.picture"), h("ol.steps")];
    const every = h("input", { type: "checkbox", onchange: () => (drawTable(), drawList()) });
    const listed = new Set(worthListing(steps));
    const drawList = () =>
      list.replaceChildren(...steps.flatMap((step, at) => (every.checked || listed.has(at) ? [entry(step, at)] : [])));
    const reveal = (places) => {
      for (const at of places) listed.add(at);
      drawList();
      list.querySelector(`[value="${places[0] + 1}"]`).focus();
    };
    const heading = (places) => {
      const [at, isFold] = [places[0], places.length > 1];
      const [colours, sign, name] = isFold ? FOLD : STEPS[steps[at].kind];
      const title = isFold
        ? `${at + 1}–${at + places.length}. ${name}`
        : `${at + 1}. ${name}: ${(steps[at].text ?? "").slice(0, 200)}`;
      const attributes = { type: "button", title, "aria-label": title, tabindex: at ? -1 : 0 };
      return h("th", { scope: "col" }, h(`button.cell.${colours}`, { ...attributes, onclick: () => reveal(places) }, sign));
    };
    const drawTable = () => {
      const columns = every.checked || steps.length <= FOLD_PAST ? steps.map((_, at) => [at]) : folded(conversation);
      table.replaceChildren(
        h("thead", {}, h("tr", { onkeydown: move }, h("th", { scope: "col" }, "Steps"), columns.map(heading))),
        h("tbody", {}, rows.map((test) => row(test, columns))),
      );
    };
    const facts = [
      conversation.harness,
      conversation.started && `${moment(conversation.started).slice(0, 16)} UTC`,
      conversation.size,
      conversation.folder,
      conversation.title && conversation.id,
      moreSteps && `${moreSteps} earlier steps are left out`,
      moreRows && `${moreRows} more tests failed`,
    ];
    drawTable();
    drawList();
    return h(
      "article.tile.conversation",
      {},
      h("h3", {}, conversation.title || conversation.id),
      h("p.quiet", {}, facts.filter(Boolean).join(" · ")),
      h("div.scroll", {}, table),
      h("label.quiet", {}, every, " Show every step"),
      list,
    );
  };

  const [shown, status] = [h("div"), h("span.quiet", { role: "status" })];
  let first = 0;
  const show = (from) => {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = stored.filter((script) => words.every((word) => script.dataset.words.includes(word)));
    first = from >= 0 && from < found.length ? from : first;
    const page = found.slice(first, first + AT_ONCE);
    shown.replaceChildren(...page.map((script) => draw(JSON.parse(script.textContent))));
    status.textContent = page.length ? `${first + 1}–${first + page.length} of ${found.length}` : "None matches.";
    newer.setAttribute("aria-disabled", first === 0);
    older.setAttribute("aria-disabled", first + AT_ONCE >= found.length);
  };
  const hint = "Prompt, test, folder, harness or id";
  const search = h("input", { type: "search", placeholder: hint, "aria-label": hint, oninput: () => show((first = 0)) });
  const newer = h("button", { type: "button", onclick: () => show(first - AT_ONCE) }, "Newer");
  const older = h("button", { type: "button", onclick: () => show(first + AT_ONCE) }, "Older");
  const { prompt, edit, inconclusive, note, record, deny, bounce } = STEPS;
  const turn = ["green", "■", "End of a turn"];
  const key = [prompt, edit, FOLD, note, record, deny, bounce, turn, inconclusive, ...Object.values(RESULTS)];
  document.getElementById("conversations").append(
    h("div.finder", {}, search, status, newer, older),
    h("ul.key", {}, key.map((kind) => h("li", {}, mark(kind), kind[2].toLowerCase()))),
    shown,
  );
  show(0);
}
