// SPDX-License-Identifier: MIT
// What went wrong in the runs: findings, the cause of a wrong product, and a trap or a time-out.
// Each is a notice, with a place on the timeline.

// The details come from the run, in English. In Chinese, a general explanation comes before them.
const explained = (kind, details) =>
  [isChinese() && CHINESE_KINDS[kind], details].filter(Boolean).join("\n");

function findingNotice(run, { cycle, kind, level, count, source, what, board, remedy }) {
  const position = run.positionOf(cycle);
  return {
    run, position, cycle, level, kind, count,
    source: source ?? (run.start + position === cycle ? run.sourceAt(position)?.source : null),
    title: () => `${translated(level)}: ${kind}`,
    text: () => explained(kind, isChinese() && CHINESE_KINDS[kind] ? what : `${what} ${board} ${remedy}`),
  };
}

function endingNotice(run) {
  const { cycle, message, diagnosis, cause, cause_source, cause_cycle } = run.outcome;
  const isNew = cause && !message?.includes(cause);
  return {
    run, position: run.positionOf(cause_cycle ?? cycle), cycle: cause_cycle, level: "error",
    kind: "ending", source: cause_source,
    title: () => diagnosis ? translated("{0}: {1}", endingOf(run), diagnosis) : endingOf(run),
    text: () => explained(diagnosis, [isNew && cause, message].filter(Boolean).join("\n")),
  };
}

// In order of position. A run that an error stopped needs no notice besides that error's.
function noticesOf(run) {
  const { outcome, findings } = run;
  const isExplained = outcome?.reason === "misuse" && hasErrors(run);
  const hasEnding = outcome?.status && (outcome.message || outcome.cause) && !isExplained;
  return [...findings.map(finding => findingNotice(run, finding)), ...hasEnding ? [endingNotice(run)] : []]
    .sort((p, q) => p.position - q.position);
}

// The notices of one kind at one source line, with how often that happened.
function groupsOf(run) {
  const groups = new Map();
  for (const notice of run.notices) {
    const key = JSON.stringify([notice.kind, notice.source]);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(notice);
  }
  return [...groups.values()].map(notices => {
    const inWholeRun = notices.reduce((sum, notice) => sum + (notice.count ?? 0), 0);
    return { notices, count: run.isCut || !inWholeRun ? notices.length : inWholeRun };
  });
}

class NoticeList {
  constructor(runs, goTo) {
    const isEnding = group => group.notices[0].kind === "ending";
    this.isCompared = runs.length > 1;
    this.all = runs.flatMap(run => run.notices).sort((p, q) => p.position - q.position);
    this.groups = runs.flatMap(groupsOf).sort((p, q) => isEnding(q) - isEnding(p));
    this.count = runs.reduce((sum, run) => sum + Math.max(run.findingCount,
      groupsOf(run).reduce((own, group) => own + group.count, 0)), 0);
    control("notices").hidden = this.all.length === 0;
    for (const group of this.groups) {
      group.button = add(control("notice-list"), "button");
      // A second click goes to the next time that it happened.
      group.button.addEventListener("click", () => {
        const { notices } = group, isThere = this.shown.position === this.position;
        this.chosen = notices[isThere ? (notices.indexOf(this.shown) + 1) % notices.length : 0];
        goTo(this.chosen.position);
      });
    }
  }

  nameOf({ run, source, title }, placeOf) {
    return [this.isCompared && run.name, source && placeOf(source), title()].filter(Boolean).join(": ");
  }

  // A notice stays until the next one is reached.
  show(position) {
    if (!this.all.length) return;
    if (this.chosen?.position !== position) this.chosen = null;
    const shown = this.shown = this.chosen ?? this.all.findLast(notice => notice.position <= position)
      ?? this.groups[0].notices[0];
    this.position = position;
    setText(control("finding-count"), "▲ " + translated(this.count > 1 ? "{0} findings" : "1 finding", this.count));
    for (const { notices, count, button } of this.groups) {
      setText(button, this.nameOf(notices[0], fileName) + (count > 1 ? ` ×${grouped(count)}` : ""));
      button.setAttribute("aria-current", notices.includes(shown));
    }
    const [title, text] = control("notice").children;
    const when = shown.cycle === null ? "" : translated(" (cycle {0})", shown.cycle);
    setText(title, this.nameOf(shown, source => source) + when);
    setText(text, shown.text());
    control("notice").classList.toggle("present", shown.position === position);
  }
}
