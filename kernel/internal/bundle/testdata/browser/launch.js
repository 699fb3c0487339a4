// Starts the browser that the command line names. It can resolve no host.
const {pathToFileURL} = require('node:url');
const puppeteer = require('puppeteer-core');

const [executablePath, path, scratch] = process.argv.slice(2);

const options = executablePath.includes('firefox')
  ? {browser: 'firefox', extraPrefsFirefox: {'network.dns.disabled': true, 'network.proxy.type': 0}}
  : {args: ['--disable-gpu', '--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND', ...process.getuid() ? [] : ['--no-sandbox']]};

exports.address = pathToFileURL(path).href;
exports.scratch = scratch;
exports.withBrowser = async use => {
  const browser = await puppeteer.launch({executablePath, timeout: 180_000, ...options});
  try {
    await use(browser);
  } finally {
    await browser.close();
  }
};
