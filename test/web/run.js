// run.js FILE FUNCTION [ARGUMENT…]: calls the function with a page in headless Chromium. Any script
// error, alert or breach of the security policy fails the run.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {chromium} from 'playwright-core';

import {faults, newPage} from './steps.js';

const [file, name, ...args] = process.argv.slice(2);
const steps = (await import(`./${file}.js`))[name];
const executablePath =
    process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium']).toString().trim();
const browser = await chromium.launch({executablePath, args: ['--disable-gpu', '--disable-quic']});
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
