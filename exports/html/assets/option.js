// Draws an author's own ECharts option. It is data, so whatever ECharts would treat as markup,
// a link or an address to load is left out.

const ACTIVE_KEYS = new Set(['link', 'sublink', 'dataView', 'image', 'extraCssText', 'baseOption', 'options', 'media', '__proto__']);

function inert(option) {
  const clean = JSON.parse(option, (key, value) => ACTIVE_KEYS.has(key) || (typeof value === 'string' && value.startsWith('image://')) ? undefined : value);
  // Only the first tooltip's mode counts, and this one writes no HTML.
  return {...clean, animation: false, tooltip: {...[clean.tooltip].flat()[0], renderMode: 'richText', confine: true}};
}

const axisTheme = {
  axisLine: {lineStyle: {color: GREY}}, axisLabel: {color: 'currentColor'}, nameTextStyle: {color: 'currentColor'}, splitLine: {lineStyle: {color: GREY, opacity: 0.18}},
};
const inkText = {textStyle: {color: 'currentColor'}};
const OPTION_THEME = {
  title: inkText, legend: inkText, visualMap: inkText, grid: {containLabel: true, left: 24, right: 72, top: 64, bottom: 36},
  categoryAxis: axisTheme, valueAxis: axisTheme, logAxis: axisTheme, timeAxis: axisTheme,
};

function enhanceOption(root) {
  whenNear(root, () => {
    root.querySelector('.pn-canvas')?.remove(); // a notebook can clone an output
    const surface = element('div', 'pn-canvas');
    root.append(surface);
    const chart = echarts.init(surface, OPTION_THEME, {renderer: 'svg'});
    chart.setOption(inert(root.dataset.option));
    Object.assign(surface, {role: 'img', ariaLabel: root.dataset.name});
    root.classList.add('pn-replaced');
    new ResizeObserver(() => surface.clientWidth && chart.resize()).observe(surface);
  });
}
