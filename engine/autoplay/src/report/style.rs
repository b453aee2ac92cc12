//! The report's look. It has no scripts, and may load nothing but the pictures beside it.

pub(super) const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src 'self' file: data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Autoplay report</title>
<style>
:root { color-scheme: light dark; --ink: #1f2a24; --faint: #647069; --paper: #fafaf7; --card: #fff; --line: #dde1db; --bad: #b3261e; --good: #2b7a4b }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8e3; --faint: #9aa59e; --paper: #161a18; --card: #1f2522; --line: #353d38; --bad: #ff8a80; --good: #7fd19b }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1180px; margin: 0 auto; padding: 16px 20px 60px; overflow-wrap: anywhere }
h1 { margin: 8px 0 } h2 { margin: 36px 0 10px; border-bottom: 1px solid var(--line) } h3 { margin: 18px 0 8px }
a { color: var(--good) } nav a { margin-right: 14px; white-space: nowrap }
small, figcaption, .none { color: var(--faint) } .bad { color: var(--bad) } .good { color: var(--good) }
.verdict { background: var(--card); border: 1px solid var(--line); border-left: 8px solid; border-radius: 6px; padding: 4px 16px }
.verdict h1 small { font-size: 15px; font-weight: normal; margin-left: 8px } .verdict p { margin: 6px 0 10px }
.verdict code { background: var(--paper); border: 1px solid var(--line); border-radius: 3px; padding: 0 4px }
.pair { grid-template-columns: repeat(auto-fit, minmax(min(460px, 100%), 1fr)) }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 14px; margin: 4px 0 } dt { font-weight: bold } dd { margin: 0 }
.command { user-select: all; word-break: break-all } progress { width: 70px; accent-color: var(--good) }
.scale { position: sticky; top: 0; background: var(--paper); margin: 0; padding: 6px 0; font-size: 13px }
figure:target { outline: 2px solid var(--good) }
.totals, .cards, .pair { display: grid; gap: 12px; margin: 14px 0 }
.totals { grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)) }
.cards { grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)) }
.totals div, figure, details.crash { background: var(--card); border: 1px solid var(--line); border-radius: 6px; padding: 10px 12px; margin: 0 }
details.crash { margin: 8px 0 }
.totals b { display: block; font-size: 24px }
figure b { color: var(--ink) } figure p { margin: 6px 0 } figcaption { font-size: 13px }
svg, img { display: block; width: 100%; height: auto; margin: 6px 0 }
svg text { font-size: 11px; fill: var(--faint) } svg line { stroke: var(--line) }
.map { max-height: 520px } .map path { shape-rendering: crispEdges }
i { display: inline-block; width: 10px; height: 10px; margin-right: 4px; border: 1px solid var(--line) }
.key { display: inline-block; margin-right: 10px }
.scroll { overflow-x: auto } table { border-collapse: collapse; width: 100%; overflow-wrap: normal }
th, td { text-align: left; vertical-align: top; padding: 4px 14px 4px 0; border-bottom: 1px solid var(--line); font-variant-numeric: tabular-nums }
td:first-child, td:nth-child(n+3) { white-space: nowrap }
pre { font-size: 12px; max-height: 360px; overflow: auto; background: var(--paper); padding: 8px; overflow-wrap: normal }
summary { cursor: pointer; padding: 3px 0 }
</style>
"#;
