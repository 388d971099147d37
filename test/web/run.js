// run.js FILE FUNCTION [ARGUMENT…]: calls the function with a page in headless Chromium, or in
// Firefox if RESERVE_TEST_BROWSER says so. Any script error, alert or breach of the security policy
// fails the run.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import playwright from 'playwright-core';

import {faults, newPage} from './steps.js';

const pathOf = program => execFileSync('sh', ['-c', `command -v ${program}`]).toString().trim();

const launchers = {
  chromium: () => playwright.chromium.launch({
    executablePath: process.env.CHROMIUM ?? pathOf('chromium'),
    args: ['--disable-gpu', '--disable-quic']
  }),
  // Playwright's usual driver needs a Firefox of its own. This one speaks WebDriver BiDi to any.
  firefox: () => playwright._bidiFirefox.launch(
      {channel: 'moz-firefox', executablePath: pathOf('firefox-esr || command -v firefox')}),
};

const [file, name, ...args] = process.argv.slice(2);
const steps = (await import(`./${file}.js`))[name];
const browser = await launchers[process.env.RESERVE_TEST_BROWSER || 'chromium']();
const page = await newPage(browser, steps.device);

try {
  await steps(page, ...args);
  assert.deepEqual(faults, []);
} catch (error) {
  console.error(error, faults, await page.locator('body').innerText());
  process.exitCode = 1;
} finally {
  await browser.close();
}
