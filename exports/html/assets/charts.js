// Replaces a static chart with an interactive one. Positions are linear, as package plot made them:
// on a logarithmic axis they are powers of ten. Text is drawn in currentColor, to follow the theme.

const GREY = '#7f8896';
const FONT_SIZE = 12.5;
const NAME_ROOM = 345; // pixels
const [NOTE, LOW, HIGH, SHIFT, THICKNESS] = [2, 3, 4, 5, 6]; // a point's entries after x and y

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children);
  return made;
}

function sample({color, shape}) {
  const key = element('span', `pn-key pn-key-${shape}`);
  key.style.color = color;
  return key;
}

let ruler;
function textWidth(text, family) {
  ruler ??= document.createElement('canvas').getContext('2d');
  ruler.font = `${FONT_SIZE}px ${family}`;
  return ruler.measureText(text).width;
}

// A name that is too wide loses its middle, where names differ least.
function elide(text, room, family) {
  const letters = [...text];
  for (let keep = Math.min(letters.length, 200); keep > 1 && textWidth(text, family) > room; keep--) {
    const head = Math.floor(keep * 0.4);
    text = `${letters.slice(0, head).join('')}…${letters.slice(head - keep).join('')}`;
  }
  return text;
}

function valueText(scale, at, digits = 4) {
  if (scale.categories) return scale.ticks.find(tick => tick.at === Math.round(at))?.label ?? '';
  // Adding 0 turns -0 into 0.
  const value = scale.log ? 10 ** at : at + 0, size = Math.abs(value);
  if (size && size < 1e-4) return value.toExponential(2);
  return value.toLocaleString('en', size >= 10 ** digits ? {maximumFractionDigits: 0} : {maximumSignificantDigits: digits});
}

// The ticks for part of a scale, after zooming.
function zoomedScale(scale, min, max) {
  if (scale.categories || (scale.log && max - min > 1)) return {...scale, min, max};
  const [low, high] = scale.log ? [10 ** min, 10 ** max] : [min, max];
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * [1, 2, 5, 10].find(multiple => multiple * power >= (high - low) / 7);
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high && ticks.length < 20; n++) {
    const at = scale.log ? Math.log10(n * step) : n * step;
    ticks.push({at, label: valueText(scale, at, 9)});
  }
  return {...scale, min, max, ticks};
}

// A long name is shown whole where there is room.
const tickName = (tick, room, family) => tick.short && textWidth(tick.label, family) > room ? tick.short : tick.label;

function axisOption(scale, family, room) {
  const values = scale.ticks.map(tick => tick.at);
  const labels = new Map(scale.ticks.map(tick => [tick.at, elide(tickName(tick, room, family), room, family)]));
  return {
    axisLine: {show: false, onZero: false, lineStyle: {color: GREY, opacity: 0.7}},
    axisTick: {show: false, customValues: values},
    splitLine: {lineStyle: {color: GREY, opacity: 0.18}},
    axisLabel: {
      customValues: values, formatter: at => labels.get(at) ?? '', showMinLabel: true, showMaxLabel: true, hideOverlap: true,
      color: 'currentColor', opacity: scale.categories ? 1 : 0.68, fontSize: FONT_SIZE, fontFamily: family, margin: 9,
    },
  };
}

// Lays the axes out for a width. Labels of guides along X go in rows above the plot.
function layoutOption(plot, x, y, width, family) {
  const widest = (scale, room) => Math.min(room, Math.max(0, ...scale.ticks.map(tick => textWidth(tickName(tick, room, family), family))));
  // Where names would crowd the plot out, each stands above its own line.
  const above = y.categories && y.ticks.some(tick => textWidth(tickName(tick, NAME_ROOM, family), family) > Math.min(NAME_ROOM, width * 0.45));
  const room = above ? width - 12 : NAME_ROOM;
  const left = above ? 10 : Math.ceil(widest(y, room)) + 13, right = 18;
  const height = above ? 40 * y.ticks.length : plot.height;
  const names = widest(x, 130);
  const slant = x.categories && names + 6 > (width - left - right) / x.ticks.length;
  const rows = [[], [], []];
  for (const guide of plot.guides.filter(guide => guide.label && !guide.onY)) {
    const half = textWidth(guide.label, family) / 2;
    const at = left + ((guide.from + guide.to) / 2 - x.min) / (x.max - x.min) * (width - left - right);
    guide.centre = Math.min(Math.max(at, half), width - half);
    guide.row = at < left || at > width ? -1 : rows.findIndex(row => row.every(([c, h]) => Math.abs(c - guide.centre) > h + half + 8));
    rows[guide.row]?.push([guide.centre, half]);
  }
  const top = 10 + 15 * rows.filter(row => row.length).length;
  const xAxis = axisOption(x, family, slant ? 130 : width);
  xAxis.axisLine.show = true;
  xAxis.splitLine.show = !x.categories;
  Object.assign(xAxis.axisLabel, {rotate: slant ? 45 : 0, hideOverlap: !slant || x.ticks.length * 14 > width});
  const yAxis = {...axisOption(y, family, room), min: y.min, max: y.max};
  if (above) Object.assign(yAxis.axisLabel, {inside: true, margin: -8, verticalAlign: 'bottom', padding: [0, 0, 9, 0], hideOverlap: false});
  const bottom = 26 + (slant ? 0.72 * names : 0) + (plot.option.dataZoom ? 30 : 0);
  return {height: top + height + bottom, option: {grid: {left, right, top, height}, xAxis, yAxis}};
}

function guideSeries(plot, family) {
  return {
    type: 'custom', silent: true, z: 1, tooltip: {show: false}, data: plot.guides.map(() => [plot.x.min, plot.y.min]),
    renderItem({dataIndex, coordSys: area}, api) {
      const guide = plot.guides[dataIndex];
      const [from, to] = [guide.from, guide.to].map(at => api.coord([at, at])[+guide.onY]).sort((a, b) => a - b);
      const [start, end] = guide.onY ? [area.y, area.y + area.height] : [area.x, area.x + area.width];
      if (to < start - 0.5 || from > end + 0.5) return {type: 'group', children: []};
      const [a, b] = [Math.max(from, start), Math.min(to, end)];
      const [x1, y1, x2, y2] = guide.onY ? [area.x, a, area.x + area.width, b] : [a, area.y, b, area.y + area.height];
      const children = [guide.from === guide.to
        ? {type: 'line', shape: {x1, y1, x2, y2}, style: {stroke: GREY, lineWidth: 1.2, lineDash: [4, 3]}}
        : {type: 'rect', shape: {x: x1, y: y1, width: x2 - x1, height: y2 - y1}, style: {fill: GREY, opacity: 0.17}}];
      const place = guide.onY ? {x: x2 - 4, y: y1 - 8, align: 'right'} : {x: guide.centre, y: y1 - 9 - 15 * guide.row, align: 'center'};
      const text = guide.onY || guide.row >= 0 ? guide.label : '';
      children.push({type: 'text', style: {...place, text, verticalAlign: 'middle', fill: 'currentColor', opacity: 0.68, font: `${FONT_SIZE}px ${family}`}});
      return {type: 'group', children};
    },
  };
}

// Draws the bars and the whiskers, which ECharts has no series for on two value axes.
function customRenderer(plot, series, onBars, view) {
  const place = (api, point, across, along) => plot.horizontal ? api.coord([along, point[1] + across]) : api.coord([point[0] + across, along]);
  const along = () => plot.horizontal ? view.x : view.y;
  const clamp = at => Math.min(Math.max(at, along().min), along().max);
  if (series.id.startsWith('bars')) {
    return ({dataIndex}, api) => {
      const point = series.data[dataIndex];
      if (point[0] === null || point[1] === null) return;
      const [x0, y0] = place(api, point, point[SHIFT] - point[THICKNESS] / 2, along().log ? along().min : clamp(0));
      const [x1, y1] = place(api, point, point[SHIFT] + point[THICKNESS] / 2, point[plot.horizontal ? 0 : 1]);
      const shape = {x: Math.min(x0, x1), y: Math.min(y0, y1), width: Math.max(Math.abs(x1 - x0), 1), height: Math.max(Math.abs(y1 - y0), 1), r: 2};
      return {type: 'rect', shape, style: {fill: series.color, opacity: 0.85}};
    };
  }
  const [dx, dy] = plot.horizontal ? [1, 0] : [0, -1];
  const style = {fill: 'none', stroke: onBars ? 'currentColor' : series.color, lineWidth: 1.6, opacity: onBars ? 0.7 : 1};
  return ({dataIndex}, api) => {
    const point = series.data[dataIndex];
    if (!hasInterval(point)) return;
    // An end that runs off the plot is an arrow.
    const end = (at, inwards) => {
      const [x, y] = place(api, point, point[SHIFT] ?? 0, clamp(at));
      const back = at === clamp(at) ? 0 : inwards;
      return [[x, y], [x + back * dx - 4 * dy, y + back * dy - 4 * dx], [x, y], [x + back * dx + 4 * dy, y + back * dy + 4 * dx], [x, y]];
    };
    const points = [...end(point[LOW] ?? -Infinity, 6), ...end(point[HIGH] ?? Infinity, -6)];
    return {type: 'polyline', shape: {points}, style: {...style, lineJoin: 'bevel'}};
  };
}

const hasInterval = point => point.length > LOW && point[LOW] !== '-';

// The tooltip is built from text nodes, so no name is ever read as markup.
function tooltip(plot, hits) {
  const [across, along] = plot.horizontal ? [plot.y, plot.x] : [plot.x, plot.y];
  const lines = [];
  const notedFirst = (a, b) => !a.data[NOTE] - !b.data[NOTE];
  for (const hit of [hits].flat().sort(notedFirst).slice(0, 12)) {
    const point = hit.data;
    if (plot.notesOnly && point[NOTE]) {
      lines.push(element('div', '', sample({color: plot.option.series.find(series => series.id === hit.seriesId).color, shape: 'circle'}), point[NOTE]));
      continue;
    }
    const [position, value] = plot.horizontal ? [point[1], point[0]] : point;
    if (!lines.length) {
      const name = across.categories || !across.label ? '' : `${across.label}: `;
      lines.push(element('div', '', element('b', '', name + valueText(across, position, 6))), element('div', 'pn-axis', along.label));
    }
    const end = (at, unbounded) => at === null ? unbounded : valueText(along, at);
    let text = value === null ? '' : valueText(along, value);
    if (hasInterval(point)) text += ` (${end(point[LOW], along.log ? '0' : '−∞')} to ${end(point[HIGH], '∞')})`;
    const {name, color} = plot.option.series.find(series => series.id === hit.seriesId);
    lines.push(element('div', '', sample({color, shape: 'circle'}), name ? `${name}: ${text}` : text));
    if (point[NOTE]) lines.push(element('div', 'pn-axis', point[NOTE]));
  }
  return element('div', '', ...lines);
}

// Zooming along X also fits Y to what is left in view, so that a spike no longer flattens the rest.
function zoomView(plot, {start, end}) {
  if (start <= 0 && end >= 100) return {x: plot.x, y: plot.y};
  const at = percent => plot.x.min + (plot.x.max - plot.x.min) * percent / 100;
  const x = zoomedScale(plot.x, at(start), at(end));
  let [low, high] = [Infinity, -Infinity];
  for (const series of plot.option.series) {
    if (series.type === 'custom') return {x, y: plot.y};
    for (const [px, py] of series.data) {
      if (py !== null && px >= x.min && px <= x.max) [low, high] = [Math.min(low, py), Math.max(high, py)];
    }
  }
  const pad = (high - low) * 0.06;
  if (plot.y.categories || !(pad > 0)) return {x, y: plot.y};
  return {x, y: zoomedScale(plot.y, Math.max(low - pad, plot.y.min), Math.min(high + pad, plot.y.max))};
}

function completeOption(plot, view, family) {
  const series = (plot.option.series ??= []).map((one, i, all) => {
    const common = {...one, encode: {x: 0, y: 1}, dimensions: [{type: 'float'}, {type: 'float'}], progressive: 0, z: 2 + i / all.length};
    if (one.type !== 'custom') return {...common, emphasis: {scale: 1.5}};
    const whiskers = one.id.startsWith('intervals');
    const renderItem = customRenderer(plot, one, whiskers && all[i - 1].id.startsWith('bars'), view);
    return {...common, renderItem, clip: !!plot.option.dataZoom};
  });
  const slider = {
    height: 18, bottom: 6, showDetail: false, showDataShadow: false, brushSelect: false, minSpan: 0.1, borderColor: `${GREY}55`,
    fillerColor: `${GREY}30`, handleSize: '110%', handleStyle: {color: GREY, borderColor: GREY},
  };
  return {
    ...plot.option,
    series: [...series, guideSeries(plot, family)],
    dataZoom: plot.option.dataZoom?.map(zoom => ({...zoom, ...slider})),
    tooltip: {
      trigger: !plot.horizontal && series.some(one => one.showSymbol === false) ? 'axis' : 'item',
      formatter: hits => tooltip(plot, hits), confine: true, transitionDuration: 0, axisPointer: {lineStyle: {color: GREY}},
      backgroundColor: '#20262f', borderWidth: 0, padding: [6, 10], textStyle: {color: '#f2f4f7', fontSize: FONT_SIZE, fontFamily: family},
      extraCssText: 'max-width: min(30em, 80vw); white-space: normal; overflow-wrap: anywhere',
    },
  };
}

function legendEntry(key, chart) {
  if (key.shape === 'band' || key.shape === 'rule') return element('span', '', sample(key), key.name);
  const button = Object.assign(element('button', '', sample(key), key.name), {type: 'button', title: 'Show or hide', ariaPressed: 'true'});
  button.addEventListener('click', () => {
    button.ariaPressed = String(button.ariaPressed === 'false');
    chart.dispatchAction({type: 'legendToggleSelect', name: key.name});
  });
  return button;
}

// Buttons do what the slider does, for a keyboard or a finger. Zooming in first goes to where most points are.
function zoomButtons(plot, chart) {
  const places = plot.option.series.flatMap(series => series.data.map(point => point[0])).filter(x => x !== null).sort((a, b) => a - b);
  const median = 100 * (places[places.length >> 1] - plot.x.min) / (plot.x.max - plot.x.min) || 50;
  const button = (label, name, scale, shift) => {
    const made = Object.assign(element('button', 'pn-button', label), {type: 'button', title: name, ariaLabel: name});
    made.addEventListener('click', () => {
      const {start, end} = chart.getOption().dataZoom[0], span = Math.min(Math.max((end - start) * scale, 0.1), 100);
      const middle = (start + end) / 2, centre = (scale < 1 && Math.abs(median - middle) < (end - start) / 2 ? median : middle) + shift * span;
      const from = Math.min(Math.max(centre - span / 2, 0), 100 - span);
      chart.dispatchAction({type: 'dataZoom', start: from, end: from + span});
    });
    return made;
  };
  return element('div', 'pn-zoom', button('+', 'Zoom in', 0.4, 0), button('−', 'Zoom out', 2.5, 0),
    button('←', 'Move left', 1, -0.4), button('→', 'Move right', 1, 0.4), button('Reset', 'Reset the zoom', Infinity, 0));
}

// Returns the function that fits the chart to its root's width.
function startChart(root) {
  const plot = JSON.parse(root.querySelector('script').textContent);
  plot.guides ??= [];
  plot.legend ??= [];
  for (const scale of [plot.x, plot.y]) scale.ticks ??= [];
  const family = getComputedStyle(root).fontFamily.replaceAll('"', "'");
  const view = {x: plot.x, y: plot.y};
  const surface = Object.assign(element('div', ''), {role: 'img', ariaLabel: root.querySelector('.pn-static').ariaLabel ?? root.querySelector('.pn-static').alt});
  const chart = echarts.init(surface, null, {renderer: 'svg', width: root.clientWidth, height: plot.height});
  const xLabel = element('div', 'pn-axis', plot.x.label);
  let started = false;
  function fit() {
    const width = root.clientWidth;
    const {height, option} = layoutOption(plot, view.x, view.y, width, family);
    if (width !== chart.getWidth() || height !== chart.getHeight()) chart.resize({width, height});
    const first = started ? {} : completeOption(plot, view, family);
    for (const axis of ['xAxis', 'yAxis']) option[axis] = {...first[axis]?.[0], ...option[axis]};
    chart.setOption({...first, ...option});
    xLabel.style.cssText = `text-align: center; padding-left: ${width - option.grid.left > textWidth(plot.x.label, family) ? option.grid.left : 0}px`;
    started = true;
  }
  fit();
  chart.on('datazoom', range => {
    Object.assign(view, zoomView(plot, range));
    fit();
  });
  const legend = element('div', 'pn-legend', ...plot.legend.map(key => legendEntry(key, chart)));
  const heading = element('div', 'pn-heading', element('span', 'pn-axis', plot.y.label), legend);
  root.querySelector('.pn-live')?.remove(); // a notebook can clone an output
  root.append(element('div', 'pn-live', heading, surface, xLabel, plot.option.dataZoom ? zoomButtons(plot, chart) : ''));
  root.classList.add('pn-drawn');
  return fit;
}

// A figure is drawn when it comes near the screen, so a long report opens at once.
function whenNear(root, draw) {
  const nearby = new IntersectionObserver(entries => {
    if (!entries.some(entry => entry.isIntersecting) || !root.clientWidth) return;
    nearby.disconnect();
    draw();
  }, {rootMargin: '4000px'});
  nearby.observe(root);
}

function enhanceChart(root) {
  if (!root.querySelector('script') || root.closest('.pn-option')) return;
  whenNear(root, () => {
    const fit = startChart(root);
    let width = root.clientWidth;
    new ResizeObserver(() => {
      if (!root.clientWidth || root.clientWidth === width) return;
      width = root.clientWidth;
      requestAnimationFrame(() => root.clientWidth && fit());
    }).observe(root);
  });
}
