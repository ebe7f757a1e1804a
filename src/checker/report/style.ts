/** The timeline's styles. The colours are CSS variables that the page defines. */
export const TIMELINE_STYLE = `
.scroll { overflow-x: auto; border: 1px solid var(--line); border-radius: 6px; }
.lanes { display: grid; font-size: 13px; width: max-content; min-width: 100%; align-items: center; }
.lanes > * { min-height: 0; }
.lane { position: sticky; left: 0; z-index: 2; grid-column: 1; align-self: stretch; padding: .3rem .6rem; max-width: min(20rem, 38vw);
  overflow-wrap: anywhere; line-height: 1.3; background: var(--panel); }
.lane > span { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 3; overflow: hidden; }
.lane.blamed, .key .blamed { color: var(--fault); font-weight: 600; }
.track { grid-column: 2 / -1; align-self: stretch; align-content: center; padding-left: .5rem; color: var(--fault); font-style: italic; border-bottom: 1px solid var(--line); }
.time { color: var(--dim); font-size: 11px; white-space: nowrap; padding-left: 3px; border-left: 1px solid var(--line); }
.mark { display: block; z-index: 1; justify-self: center; width: 10px; height: 10px; border-radius: 50%; background: var(--write); }
.mark.run { z-index: 0; justify-self: stretch; width: auto; height: 18px; margin: 0 1px; border-radius: 4px; background: var(--run); }
.mark.call { background: var(--call); } .mark.user { background: var(--user); border-radius: 2px; }
.mark.failure { background: var(--failure); } .mark.note { background: var(--dim); width: 4px; height: 14px; border-radius: 0; }
.mark.fault { background: var(--fault); border-radius: 0; rotate: 45deg; }
.mark.hit { outline: 2px solid var(--fault); outline-offset: 2px; } .key .mark.hit { margin: 0 .6rem 0 4px; }
.strike { justify-self: center; align-self: stretch; border-left: 1px dashed var(--fault); }
.key { display: flex; flex-wrap: wrap; gap: .3rem 1.2rem; margin: .5rem 0; font-size: 13px; color: var(--dim); }
.key .mark { display: inline-block; vertical-align: middle; margin-right: .3rem; } .key .mark.run { width: 22px; height: 12px; }
`;

/** The report's whole style sheet. */
export const STYLE = `
:root { color-scheme: light dark; --ink: #1c2430; --dim: #5d6878; --line: #dde2e9; --page: #fff; --panel: #f5f7fa;
  --run: #9db8dc; --write: #14705a; --call: #7a4cc0; --user: #1f5fc4; --fault: #c62828; --failure: #a85a00; }
@media (prefers-color-scheme: dark) { :root { --ink: #e3e8ef; --dim: #9aa6b6; --line: #303947; --page: #14181f; --panel: #1c222c;
  --run: #44618a; --write: #4cc9a4; --call: #b794f4; --user: #7db0ff; --fault: #ff7b72; --failure: #f0b056; } }
body { margin: 0 auto; padding: 1.5rem min(1.5rem, 4vw); max-width: 76rem; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
h1 { font-size: 1.4rem; margin: 0 0 1rem; overflow-wrap: anywhere; }
h2 { font-size: 1.05rem; margin: 1.75rem 0 .5rem; }
p { margin: .3rem 0; overflow-wrap: anywhere; }
code { font: 13px ui-monospace, monospace; overflow-wrap: anywhere; }
.finding { background: var(--panel); border-left: 4px solid var(--fault); padding: .5rem 1rem; margin: .5rem 0; }
.finding strong, .key .fault, tr.fault { color: var(--fault); }
.dim, tr.log, tr.note, tr.run, td:first-child { color: var(--dim); }
${TIMELINE_STYLE}table { border-collapse: collapse; width: 100%; font-size: 13.5px; }
th, td { text-align: left; vertical-align: top; padding: .2rem .6rem; border-bottom: 1px solid var(--line); }
td:first-child { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
td:nth-child(n + 3) { overflow-wrap: anywhere; }
tr.fault { font-weight: 600; } tr.failure { color: var(--failure); } tr.user { color: var(--user); }
td.blamed { color: var(--fault); font-weight: 600; } tr.hit, tr.fault { background: var(--panel); box-shadow: inset 3px 0 var(--fault); }
th:first-child { text-align: right; } .subject { min-width: 8rem; }
@media (max-width: 36rem) {
  tr { display: grid; grid-template-columns: 6.2rem 1fr; padding: .25rem 0; border-bottom: 1px solid var(--line); }
  td { padding: 0 .4rem; border: 0; } tr:has(th), .subject { display: none; }
  .type { font-size: 12px; } .text { grid-column: 2; } td:first-child { grid-row: span 2; }
  tr.run .subject { display: block; grid-column: 2; } tr.run td:first-child { grid-row: span 3; }
}
tr:target { background: var(--panel); outline: 2px solid var(--user); }
#runs:not(:checked) ~ table tr:is(.run, .log):not(:target) { display: none; }
`;
