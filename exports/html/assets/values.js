// Opens, under a row, the chart of its measured values and the values themselves.

const SIDE_COLOURS = ['#2f7fd0', '#e69500'];
const MAX_DOTS = 2000; // for each side

function offerValues(row) {
  if (!row.dataset.values || row.cells[0].querySelector('button')) return;
  const button = Object.assign(element('button', 'pn-open', ...row.cells[0].childNodes), {type: 'button', title: 'Show the measured values', ariaExpanded: 'false'});
  button.addEventListener('click', () => {
    const open = button.ariaExpanded === 'false';
    button.ariaExpanded = String(open);
    if (open) row.after(valuesRow(JSON.parse(row.dataset.values), row.cells.length));
    else row.nextElementSibling.remove();
  });
  row.cells[0].append(button);
}

function closeValues(table) {
  for (const button of table.querySelectorAll('.pn-open[aria-expanded="true"]')) button.click();
}

function valuesRow({unit, design, remedy, sides}, columns) {
  const all = sides.flatMap(side => side.values).sort((a, b) => a - b), [low, high] = [all[0], all.at(-1)];
  const text = value => value.toLocaleString('en', {maximumSignificantDigits: 5});
  const strips = sides.flatMap(({arm, values}, i) => {
    const stride = Math.ceil(values.length / MAX_DOTS);
    const dots = values.filter((value, j) => j % stride === 0 || value === low || value === high).map((value, j) => {
      const dot = Object.assign(element('i', ''), {title: `${text(value)} ${unit}`});
      // Multiples of the golden ratio scatter the dots evenly.
      dot.style.cssText = `left: ${high > low ? 100 * (value - low) / (high - low) : 50}%; top: ${20 + 60 * (j * 0.618 % 1)}%; background: ${SIDE_COLOURS[i]}`;
      return dot;
    });
    return [element('span', '', arm), element('div', 'pn-strip', ...dots)];
  });
  const ends = element('div', 'pn-ends pn-axis', ...[low, high].map(value => element('span', '', `${text(value)} ${unit}`)));
  const chart = Object.assign(element('div', 'pn-strips', ...strips, element('span', ''), ends), {role: 'img', ariaLabel: 'Chart of the values below'});
  const lists = sides.map(({arm, mean, values}) => element('p', '', element('b', '', `${arm}: ${mean}`), `, from ${values.map(text).join(' · ')} ${unit}`));
  const notes = [design && `Design: ${design}.`, remedy].filter(Boolean).join(' ');
  return element('tr', 'pn-values', Object.assign(element('td', '', chart, ...lists, element('p', 'pn-axis', notes)), {colSpan: columns}));
}
