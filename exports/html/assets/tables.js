// Sorts a table by any column, and filters a long one.

const FILTER_FROM = 16; // rows
const collator = new Intl.Collator('en', {numeric: true});

// A name sorts with its sizes written out, so that 15 comes before 1kB.
function sortKey(text) {
  return text.replace(/(?<![\d.])(\d+(?:\.\d+)?)([kKMG])(i?)B?(?![\p{L}\d])/gu,
    (_, number, prefix, binary) => Math.round(number * (binary ? 1024 : 1000) ** ('KMG'.indexOf(prefix.toUpperCase()) + 1)));
}

function enhanceTable(root) {
  const bodies = [...root.querySelectorAll('tbody')];
  const all = bodies.flatMap(body => [...body.rows]);
  all.forEach(offerValues);
  if (all.length < 2) return;
  const lead = bodies[0].rows.length;
  const more = root.querySelector('.pn-more');
  const headers = [...root.querySelectorAll('thead th')];
  const isTotal = row => row.classList.contains('pn-total');
  const count = Object.assign(document.createElement('span'), {role: 'status'});
  const input = Object.assign(document.createElement('input'), {type: 'search', placeholder: 'Filter rows', ariaLabel: 'Filter rows'});
  const reset = Object.assign(element('button', 'pn-button', 'Show all'), {type: 'button', hidden: true});
  const filter = element('div', 'pn-filter', count, reset);
  // chosen is set while a link has picked the rows.
  let column = -1, direction = 0, words = [], chosen = null;

  // Cells without a number come last in either direction.
  function compare(a, b) {
    const [u, v] = [a.value, b.value];
    if (u === undefined && v === undefined) return direction * collator.compare(a.text, b.text);
    if (u === undefined || v === undefined) return u === undefined ? 1 : -1;
    return direction * (u - v);
  }

  // A geomean keeps its place above or below the rows.
  function sorted() {
    const keys = all.filter(row => !isTotal(row)).map(row => {
      const cell = row.cells[column];
      return {row, text: sortKey(cell.textContent), value: cell.classList.contains('pn-num') ? cell.dataset.value : undefined};
    }).sort(compare);
    let next = 0;
    return all.map(row => isTotal(row) ? row : keys[next++].row);
  }

  function matches(row) {
    if (chosen) return chosen.rows.has(row);
    const text = words.length ? [...row.cells].map(cell => cell.textContent).join(' ').toLowerCase() : '';
    return words.every(word => text.includes(word));
  }

  // Rows that are filtered out stay in the table, so that it prints whole.
  function update() {
    closeValues(root);
    const parts = bodies.map(() => document.createDocumentFragment());
    let shown = 0;
    for (const row of direction ? sorted() : all) {
      if (!row.classList.toggle('pn-out', !matches(row))) shown++;
      parts[shown > lead ? parts.length - 1 : 0].append(row);
    }
    bodies.forEach((body, i) => body.append(parts[i]));
    const number = n => n.toLocaleString('en');
    if (more) {
      const rest = shown - lead;
      more.hidden = rest <= 0;
      more.firstElementChild.textContent = `${number(rest)} more row${rest === 1 ? '' : 's'}`;
    }
    const rows = all.filter(row => !isTotal(row)), kept = rows.filter(row => !row.classList.contains('pn-out'));
    reset.hidden = !chosen && !words.length;
    count.textContent = reset.hidden ? '' : `${number(kept.length)} of ${number(rows.length)} rows${chosen ? `, from ${chosen.about}` : ''}`;
    for (const header of headers) {
      if (direction && header.cellIndex === column) header.setAttribute('aria-sort', direction > 0 ? 'ascending' : 'descending');
      else header.removeAttribute('aria-sort');
    }
  }

  function choose(choice) {
    [chosen, words, input.value] = [choice, [], ''];
    update();
  }
  root.addEventListener('choose', ({detail}) => {
    choose(detail.rows.size > 1 ? detail : null);
    if (chosen) root.prepend(filter);
    if (more && [...detail.rows].some(row => row.parentNode === bodies[1])) more.open = true;
  });
  reset.addEventListener('click', () => {
    choose(null);
    headers[0].focus();
  });

  for (const header of headers) {
    header.tabIndex = 0;
    header.title = 'Sort by this column';
    // Ascending, descending, and then the report's own order again.
    header.addEventListener('click', () => {
      direction = header.cellIndex !== column || direction === 0 ? 1 : direction === 1 ? -1 : 0;
      column = header.cellIndex;
      update();
    });
    header.addEventListener('keydown', event => {
      if (event.key !== 'Enter' && event.key !== ' ') return;
      event.preventDefault();
      header.click();
    });
  }

  if (all.length < FILTER_FROM) return;
  input.addEventListener('input', () => {
    [chosen, words] = [null, input.value.toLowerCase().split(/\s+/).filter(Boolean)];
    update();
  });
  filter.prepend(input);
  root.prepend(filter);
}
