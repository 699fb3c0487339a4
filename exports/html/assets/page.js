// Starts a report's page.

const THEME_KEY = 'perfnb-theme';
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // A sandboxed page has no storage, and forgets its theme.
  }
}
withStorage(storage => document.documentElement.dataset.theme = storage.getItem(THEME_KEY) ?? '');

document.querySelectorAll('.pn-table').forEach(enhanceTable);
document.querySelectorAll('.pn-profile').forEach(enhanceProfile);

// The library may be inlined above, or still on its way.
function enhanceCharts() {
  if (!window.echarts?.init) return;
  document.querySelectorAll('.pn-chart').forEach(enhanceChart);
  document.querySelectorAll('.pn-option').forEach(enhanceOption);
}
if (window.echarts?.init) enhanceCharts();
else document.querySelector('script[src]')?.addEventListener('load', enhanceCharts);

const themeButton = document.querySelector('.pn-theme');
themeButton.hidden = false;
themeButton.addEventListener('click', () => {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === 'dark' ? 'light' : 'dark';
  withStorage(storage => storage.setItem(THEME_KEY, root.dataset.theme));
});

// A link to rows shows them alone in their tables, and opens a single one.
function showRows(ids, about) {
  const rows = ids.map(id => document.getElementById(id)).filter(row => row?.tagName === 'TR');
  if (!rows.length) return;
  const tables = new Set(rows.map(row => row.closest('.pn-table')));
  for (const table of tables) {
    table.dispatchEvent(new CustomEvent('choose', {detail: {rows: new Set(rows), about}}));
    for (let fold = table; (fold = fold.parentElement.closest('details'));) fold.open = true;
  }
  const [table] = tables, first = rows.length === 1 ? rows[0] : table.querySelector('tbody tr:not(.pn-out)');
  const button = first.querySelector('button');
  if (rows.length === 1 && button?.ariaExpanded === 'false') button.click();
  if (!button) first.tabIndex = -1;
  (button ?? first).focus({preventScroll: true});
  (rows.length === 1 ? first : table).scrollIntoView({block: rows.length === 1 ? 'center' : 'start'});
}
document.addEventListener('click', event => {
  const link = event.target.closest('a[data-rows]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, '', link.hash);
  showRows(link.dataset.rows.split(' '), link.closest('.pn-scores tr')?.querySelector('b').textContent ?? 'the finding');
});
if (location.hash.startsWith('#pn-row-')) showRows([location.hash.slice(1)], '');

for (const command of document.querySelectorAll('.pn-check pre')) {
  const button = Object.assign(element('button', 'pn-button pn-copy', 'Copy'), {type: 'button'});
  button.addEventListener('click', async () => {
    getSelection().selectAllChildren(command);
    // Where the clipboard is refused, the command stays selected.
    button.textContent = await navigator.clipboard?.writeText(command.textContent).then(() => 'Copied', () => null) ?? 'Selected';
  });
  const line = element('div', 'pn-command');
  command.replaceWith(line);
  line.append(command, button);
}

// What scrolls must be within the keyboard's reach.
const scrollers = new ResizeObserver(entries => {
  for (const {target} of entries) {
    if (target.scrollWidth > target.clientWidth || target.scrollHeight > target.clientHeight) target.tabIndex = 0;
  }
});
for (const box of document.querySelectorAll('pre, .pn-scroll, .pn-chart, .pn-prose table, math[display="block"]')) scrollers.observe(box);

// The contents mark the section being read.
const links = [...document.querySelectorAll('.pn-contents a')];
function markSection() {
  const passed = link => document.getElementById(decodeURIComponent(link.hash.slice(1)))?.getBoundingClientRect().top < innerHeight / 4;
  const current = links.findLast(passed) ?? links[0];
  for (const link of links) link.ariaCurrent = link === current ? 'location' : null;
}
addEventListener('scroll', markSection, {passive: true});
markSection();
