// Draws conversations, a page at a time. Each waits as JSON in a script of its own until it is shown.
"use strict";
{
  const { h } = umpire;
  const AT_ONCE = 10;
  // For each kind of step: its colours, its mark and its name.
  const STEPS = {
    prompt: ["plain", "»", "Prompt"],
    edit: ["plain", "✎", "Edit"],
    pass: ["green", "✓", "Check passed"],
    fail: ["red", "✕", "Check failed"],
    inconclusive: ["gray", "?", "Check was inconclusive"],
    note: ["yellow.ruling", "i", "Note"],
    record: ["yellow.ruling", "~", "For the receipt"],
    deny: ["red.ruling", "!", "Denied"],
    bounce: ["red.ruling", "↩", "Sent back"],
    green: ["green", "■", "Turn ended green"],
    red: ["red", "■", "Turn ended red"],
    unchecked: ["yellow", "■", "Turn ended unchecked"],
  };
  const ROUTINE = ["prompt", "edit", "pass", "fail", "inconclusive"];
  // For each letter of a test's row. A failure's is the first of its origin.
  const RESULTS = {
    "+": ["green", "✓", "passed"],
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
      { tabindex: -1 },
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

  // Between two results, a line keeps the colour of the earlier.
  const row = ({ name, cells }) => {
    let colour = "";
    const cell = (letter) => {
      const result = RESULTS[letter];
      if (!result) return h(`td.${colour && `was-${colour}`}`);
      colour = result[0];
      return h("td", { title: result[2] }, mark(result), h("span.unseen", {}, result[2]));
    };
    return h("tr", {}, h("th", { scope: "row" }, name), [...cells].map(cell));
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
    const list = h("ol.steps");
    const every = h("input", { type: "checkbox", onchange: () => fill() });
    const fill = () =>
      list.replaceChildren(
        ...steps.flatMap((step, at) => (every.checked || !ROUTINE.includes(step.kind) ? [entry(step, at)] : [])),
      );
    const reveal = (at) => {
      every.checked = true;
      fill();
      list.children[at].focus();
    };
    const column = (step, at) => {
      const [colours, sign, name] = STEPS[step.kind];
      const title = `${at + 1}. ${name}: ${(step.text ?? "").slice(0, 200)}`;
      const attributes = { type: "button", title, "aria-label": title, tabindex: at ? -1 : 0 };
      return h("th", { scope: "col" }, h(`button.cell.${colours}`, { ...attributes, onclick: () => reveal(at) }, sign));
    };
    const facts = [
      conversation.harness,
      conversation.started && `${moment(conversation.started).slice(0, 16)} UTC`,
      conversation.size,
      conversation.folder,
      moreSteps && `${moreSteps} earlier steps are left out`,
      moreRows && `${moreRows} more tests failed`,
    ];
    const head = h("tr", { onkeydown: move }, h("th", { scope: "col" }, "Steps"), steps.map(column));
    fill();
    return h(
      "article.tile.conversation",
      {},
      h("h3", {}, conversation.id),
      h("p.quiet", {}, facts.filter(Boolean).join(" · ")),
      h("div.scroll", {}, h("table.picture", {}, h("thead", {}, head), h("tbody", {}, rows.map(row)))),
      h("label.quiet", {}, every, " List the edits and checks too"),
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
    status.textContent = page.length ? `${first + 1}–${first + page.length} of ${found.length}` : "There is none.";
    newer.setAttribute("aria-disabled", first === 0);
    older.setAttribute("aria-disabled", first + AT_ONCE >= found.length);
  };
  const hint = "Test, folder, harness or id";
  const search = h("input", { type: "search", placeholder: hint, "aria-label": hint, oninput: () => show((first = 0)) });
  const newer = h("button", { type: "button", onclick: () => show(first - AT_ONCE) }, "Newer");
  const older = h("button", { type: "button", onclick: () => show(first + AT_ONCE) }, "Older");
  const key = [STEPS.edit, STEPS.note, STEPS.deny, STEPS.bounce, ["green", "■", "End of a turn"], ...Object.values(RESULTS)];
  document.getElementById("conversations").append(
    h("div.finder", {}, search, status, newer, older),
    h("ul.key", {}, key.map((kind) => h("li", {}, mark(kind), kind[2].toLowerCase()))),
    shown,
  );
  show(0);
}
