/** The element's look. A page changes it through the variables, or through ::part. */
export const style = `
:host { display: block; font: inherit; overflow-wrap: anywhere;
  --accent: var(--rouse-accent, #1d4ed8); --held: var(--rouse-held, #b45309);
  --line: var(--rouse-line, color-mix(in srgb, currentColor 22%, transparent)); --radius: var(--rouse-radius, 8px); }
[hidden] { display: none !important; }
h2 { display: flex; gap: .5em; align-items: center; margin: 0; font-size: 1em; }
[part=badge] { min-width: 1.5em; border-radius: 1em; background: var(--held); color: #fff; font-size: .85em; line-height: 1.5; text-align: center; }
ul { margin: 0; padding: 0; }
li[part] { list-style: none; margin-top: .5em; padding: .5em .75em; border: 1px solid var(--line); border-radius: var(--radius); }
li[part~=held] { padding: .75em; border-color: var(--held); border-left-width: 4px; background: color-mix(in srgb, var(--held) 8%, transparent); }
li[part~=overtaken], li[part~=cancelled] { border-style: dashed; }
li[part~=failed] strong { color: var(--rouse-failed, #dc2626); }
li:not([part~=held]) { display: grid; grid-template-columns: minmax(0, 1fr) auto; column-gap: .5em; }
li:not([part~=held]) > * { grid-column: 1; }
li:not([part~=held]) > [part=actions] { grid-area: 1 / 2 / span 2; margin: 0; align-items: start; }
strong { display: block; }
p, summary { margin: .25em 0 0; }
[part=reasons] { margin-top: .25em; padding-left: 1.25em; list-style: disc; }
[part=preview] { max-height: 12em; margin: .25em 0 0; padding: .5em; overflow: auto; border: 1px solid var(--line); border-radius: var(--radius); font: inherit; white-space: pre-wrap; }
progress { width: 100%; accent-color: var(--accent); }
[part=actions] { display: flex; flex-wrap: wrap; gap: .5em; margin-top: .5em; }
button { min-height: 2.5em; padding: 0 1em; border: 1px solid var(--line); border-radius: var(--radius); background: none; color: inherit; font: inherit; cursor: pointer; }
button[part~=accept] { border-color: var(--accent); background: var(--accent); color: #fff; }
button[aria-disabled] { opacity: .5; cursor: progress; }
`;
