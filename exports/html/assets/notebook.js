// Enhances a notebook's outputs as they appear. Fragments carry no code of their own, so the order
// in which a viewer renders them and this script does not matter.

if (window.perfnbScan) {
  window.perfnbScan();
  return;
}

const seen = new WeakSet();
const kinds = [
  [document.getElementsByClassName('pn-table'), enhanceTable, () => true],
  [document.getElementsByClassName('pn-chart'), enhanceChart, () => window.echarts?.init],
  [document.getElementsByClassName('pn-option'), enhanceOption, () => window.echarts?.init],
  [document.getElementsByClassName('pn-profile'), enhanceProfile, () => true],
];
let waiting = false;

window.perfnbScan = () => {
  // While a saved page is being read, an output may have arrived only in part.
  if (waiting || document.readyState === 'loading') return;
  waiting = true;
  setTimeout(() => {
    waiting = false;
    for (const [elements, enhance, ready] of kinds) {
      for (const element of [...elements]) {
        if (seen.has(element) || !ready()) continue;
        seen.add(element);
        enhance(element);
      }
    }
  }, 50);
};
document.addEventListener('DOMContentLoaded', window.perfnbScan);
new MutationObserver(window.perfnbScan).observe(document.documentElement, {childList: true, subtree: true});
window.perfnbScan();
