// Reads a FAIL as a reviewer would. The page has 36 rows, of which 7 are slower.
const assert = require('node:assert/strict');
const {execFileSync} = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const axe = require('axe-core');
const {address, scratch, withBrowser} = require('./launch.js');

const name = (benchmark, size) => `org.example.codec.DecoderBenchmark.case${benchmark} size=${size}`;
const WORST = name('A', 40);

let page;
const byText = (selector, text) => page.evaluateHandle((selector, text) => [...document.querySelectorAll(selector)].find(e => e.textContent.includes(text)), selector, text);
const click = async (selector, text) => (await byText(selector, text)).click();
const textOf = selector => page.$eval(selector, e => e.textContent);
const rowsShown = () => page.$eval('.pn-results', table => [...table.querySelectorAll('tbody tr:not(.pn-total, .pn-values)')].filter(row => row.checkVisibility()).map(row => row.cells[0].textContent));
const isInView = selector => page.waitForFunction(selector => {
  const box = document.querySelector(selector)?.getBoundingClientRect();
  return box?.top >= 0 && box.top < innerHeight;
}, {}, selector);

async function drawFirstChart() {
  await page.$eval('.pn-chart', chart => chart.scrollIntoView({behavior: 'instant'}));
  await page.waitForSelector('.pn-drawn');
}

// The distance between the two farthest rows that are the same, and the axis's labels.
const strip = () => page.$eval('.pn-live [_echarts_instance_]', surface => {
  const chart = echarts.getInstanceByDom(surface), same = chart.getOption().series.find(series => series.name === 'same');
  const places = same.data.map(point => chart.convertToPixel('grid', point.slice(0, 2))[0]);
  return {width: Math.max(...places) - Math.min(...places), labels: [...surface.querySelectorAll('text')].map(text => text.textContent)};
});

async function tabTo(text) {
  for (let presses = 0; presses < 150; presses++) {
    await page.keyboard.press('Tab');
    if (await page.evaluate(text => (document.activeElement.ariaLabel ?? document.activeElement.textContent).startsWith(text), text)) {
      assert.notEqual(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle), 'none', `the focus on ${text} cannot be seen`);
      return;
    }
  }
  assert.fail(`the keyboard does not reach ${text}`);
}

async function expectAccessible() {
  await page.evaluate(axe.source + ';0');
  const found = await page.evaluate(async () => (await axe.run({resultTypes: ['violations']})).violations
    .filter(v => ['serious', 'critical'].includes(v.impact)).map(v => `${v.id}: ${v.nodes[0].html} ${v.nodes[0].failureSummary}`));
  assert.deepEqual(found, []);
}

const checks = {
  async 'links lead to rows, values and files'() {
    await click('.pn-finding a', WORST);
    await isInView('.pn-values');
    assert.equal(await page.$eval('.pn-values', row => row.previousElementSibling.cells[0].textContent), WORST);
    assert.equal((await page.$$('.pn-values .pn-strip i')).length, 24);
    await click('.pn-finding a', 'and 4 more');
    assert.equal((await rowsShown()).length, 7);
    assert.match(await textOf('.pn-filter'), /7 of 36 rows/);
    await click('.pn-scores a', 'Show rows');
    assert.match(await textOf('.pn-filter'), /36 of 36 rows, from no-regression/);

    const targets = await page.$$eval('a[href]', links => links.map(a => a.getAttribute('href')).filter(href => !href.startsWith('http')));
    for (const href of new Set(targets)) {
      assert.ok(href.startsWith('#') ? await page.$(`[id="${href.slice(1)}"]`) : fs.existsSync(new URL(href, address)), `${href} is dead`);
    }
    assert.ok(targets.includes('report.xlsx') && targets.includes('raw/trial.json'));
  },

  async 'a chart zooms, and tells its rows apart'() {
    await drawFirstChart();
    const before = await strip(), names = before.labels.filter(label => label.includes('='));
    assert.equal(new Set(names).size, 30);
    for (let i = 0; i < 3; i++) await page.click('[aria-label="Zoom in"]');
    const after = await strip();
    assert.ok(after.width > 10 * before.width, `${before.width} px became ${after.width}`);
    assert.ok(!after.labels.includes('-0'));
    await page.click('[aria-label="Reset the zoom"]');
    assert.equal((await strip()).width, before.width);
  },

  async 'sizes sort as sizes, apart from the geomean'() {
    await click('.pn-results th', 'row');
    assert.deepEqual((await rowsShown()).slice(0, 6), [15, 40, 512, '1kB', '4kB', '32kB'].map(size => name('A', size)));
    assert.match(await textOf('.pn-results tbody tr'), /^geomean/);
  },

  async 'a filtered table prints whole'() {
    await page.type('.pn-filter input', 'caseF');
    assert.equal((await rowsShown()).length, 6);
    const file = path.join(scratch, 'page.pdf');
    await page.pdf({path: file});
    const lines = execFileSync('pdftotext', ['-layout', file, '-'], {encoding: 'utf8'}).split('\n');
    const rows = finding => lines.filter(line => new RegExp(`/op .*/op .* 12 +${finding}$`).test(line)).length;
    assert.deepEqual([rows('slower'), rows('faster')], [7, 2]);
  },

  async 'the keyboard is enough'() {
    await drawFirstChart();
    const before = await strip();
    await page.evaluate(() => scrollTo({top: 0, behavior: 'instant'}));
    await tabTo('Zoom in');
    await page.keyboard.press('Enter');
    assert.ok((await strip()).width > 2 * before.width);
    await tabTo('Show rows');
    await tabTo('Filter rows');
    await page.keyboard.type('faster');
    await tabTo('speedup');
    await page.keyboard.press('Enter');
    assert.deepEqual(await rowsShown(), [name('A', 512), name('A', '32kB')]);
    await tabTo(name('A', 512));
    await page.keyboard.press(' ');
    await page.waitForSelector('.pn-values');
    await expectAccessible();
  },

  async 'a phone needs no sideways scroll, and keeps the dark theme'() {
    await page.setViewport({width: 390, height: 800});
    await page.click('.pn-theme');
    await page.reload();
    assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), 'dark');
    await drawFirstChart();
    await expectAccessible();
    await page.$$eval('details', folds => folds.forEach(fold => fold.open = true));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth), 0);
    const drift = await page.$eval('.pn-results', table => {
      const lefts = row => [...row.cells].map(cell => cell.getBoundingClientRect().left), titles = lefts(table.querySelector('thead tr'));
      return Math.max(...[...table.querySelectorAll('tbody tr')].flatMap(row => lefts(row).map((left, i) => Math.abs(left - titles[i]))));
    });
    assert.ok(drift < 1, `figures are ${drift} px from their titles`);
  },
};

withBrowser(async browser => {
  for (const [title, check] of Object.entries(checks)) {
    page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    const fail = error => {
      console.log(`${title}: ${error.stack}`);
      process.exitCode = 1;
    };
    page.on('pageerror', fail);
    await page.setViewport({width: 1280, height: 800});
    await page.goto(address);
    await page.addStyleTag({content: 'html { scroll-behavior: auto !important }'});
    await check().catch(fail);
    await page.close();
  }
});
