// Prints the seconds from asking for a page until its first chart is drawn and its filter has answered.
const {address, withBrowser} = require('./launch.js');

withBrowser(async browser => {
  const page = await browser.newPage();
  await page.setViewport({width: 1280, height: 900});
  await page.goto(address);
  await page.waitForSelector('.pn-drawn');
  console.log(await page.evaluate(async () => {
    Object.assign(document.querySelector('.pn-filter input'), {value: 'case-1999'}).dispatchEvent(new Event('input'));
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    if (!document.querySelector('.pn-filter').textContent.startsWith('1 of 2,000')) throw Error('the filter did not answer');
    return performance.now() / 1000;
  }));
});
