/** The console's colours, type and buttons, for a page that is read once and often on a phone. */
export const STYLE = `
:root {
  --paper: #fdfcf8; --panel: #f5f3ea; --raised: #fff; --hover: #ebe8da; --line: #e2dece; --edge: #c4bfaa;
  --ink: #24231b; --muted: #625f4e; --accent: #505f1a; --on-accent: #fdfcf8; --ochre: #83520a;
  --bad: #a5321d; --bad-wash: #fbeee8;
}
@media (prefers-color-scheme: dark) {
  :root {
    --paper: #191a15; --panel: #131410; --raised: #21221b; --hover: #292b21; --line: #2e3026; --edge: #4c4f3f;
    --ink: #ebe8da; --muted: #a9a792; --accent: #bccb74; --on-accent: #191a15; --ochre: #e3b765;
    --bad: #f29b86; --bad-wash: #2f1e19;
  }
}
* { box-sizing: border-box; min-width: 0; margin: 0; }
body {
  display: grid; place-items: start center; min-height: 100vh; padding: clamp(16px, 8vmin, 96px) 16px 16px;
  background: var(--panel); color: var(--ink); overflow-wrap: anywhere;
  font: 1rem / 1.5 -apple-system, BlinkMacSystemFont, "Segoe UI", Inter, Roboto, system-ui, sans-serif;
}
main {
  display: grid; gap: 20px; width: 100%; max-width: 28rem; padding: clamp(20px, 6vw, 32px);
  border: 1px solid var(--line); border-radius: 12px; background: var(--paper);
}
header { display: flex; gap: 10px; align-items: center; font-weight: 600; }
svg { flex: none; width: 30px; color: var(--accent); fill: none; stroke-linecap: round; stroke-linejoin: round; }
.body { fill: currentColor; }
.legs { stroke: currentColor; stroke-width: 0.9; }
.marks { stroke: var(--paper); }
h1 { font-size: 1.375rem; font-weight: 600; line-height: 1.3; }
dl { border-top: 1px solid var(--line); }
dl > div { padding: 12px 0; border-bottom: 1px solid var(--line); }
dt, small, .muted { color: var(--muted); font-size: 0.875rem; }
small { display: block; }
.caution { color: var(--ochre); }
ul { display: flex; flex-wrap: wrap; gap: 6px; padding: 4px 0 0; list-style: none; }
li { padding: 1px 10px; border-radius: 12px; background: var(--hover); font-size: 0.875rem; }
code { font: 0.875rem ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace; }
.problem { padding: 10px 14px; border-radius: 8px; background: var(--bad-wash); color: var(--bad); }
form { display: flex; gap: 10px; }
button {
  flex: 1; min-height: 44px; border: 1px solid var(--edge); border-radius: 7px; background: var(--raised);
  color: inherit; font: inherit; font-weight: 500; cursor: pointer;
}
button:hover { background: var(--hover); }
button.primary { border-color: transparent; background: var(--accent); color: var(--on-accent); font-weight: 600; }
button.primary:hover { background: color-mix(in srgb, var(--accent) 86%, var(--ink)); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
`
