// What the page shows of lending.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';

import * as steps from './steps.js';

const {button, eventually, row, sees, showTab} = steps;

/** On vision's gpu1 it has one GPU itself, a short job has two and a scavenger one. */
export async function tellUsersApart(page) {
  await steps.openAsAdministrator(page);
  const cell = page.getByTitle(
      'gpu1 · vision · 4 of 4 GPUs · vision: 1 GPU · 1 short job: 2 GPUs · 1 scavenger: 1 GPU');
  assert.deepEqual(
      await cell.evaluate(
          ({style}) => ['--own', '--short', '--load'].map(name => style.getPropertyValue(name))),
      ['25%', '75%', '100%']);
  await showTab(page, 'Inventory');
  await page.getByLabel('Search nodes').fill('scavenger');
  await eventually(() => page.locator('#inventory td:first-child').allInnerTexts(), ['gpu1']);
  await sees(row(page, 'gpu1'), '1 short job: 2 GPUs');
}

/** With the figures of invent_usage. */
export async function printStatement(page) {
  const lastMonth =
      new Date(new Date().setUTCDate(0))
          .toLocaleString('en-GB', {month: 'short', year: 'numeric', timeZone: 'UTC'});
  const section = name => page.getByRole('region', {name, exact: true});
  const figures = (name, text) => section(name)
                                      .getByRole('row')
                                      .filter({hasText: text})
                                      .first()
                                      .getByRole('cell')
                                      .allInnerTexts();
  await steps.openAsAdministrator(page);
  await showTab(page, 'Usage');
  await sees(section('GPU-hours'), 'speech');
  assert.equal(await section('GPU-hours').locator('.month').count(), 12);
  await page.getByLabel('Period').selectOption('Last month');
  await page.getByLabel('Usage of').selectOption('vision');
  await page.reload();
  await sees(page, `Usage of vision, ${lastMonth}`);
  assert.deepEqual(
      await figures('GPU-hours', lastMonth),
      [lastMonth, '10,000', '5,100', '1,500', '500', '200', '700', '2,000', '200', '0', '900']);
  assert.deepEqual(await figures('GPU-hours', 'guests'), ['guests', 'Short jobs', '1,500']);

  const [download] =
      await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()]);
  assert.match(
      readFileSync(await download.path(), 'utf8'),
      /^team,gpu_type,.*\nvision,h100,[^,]*,[^,]*,10000\.0+,.*\nvision,total,.*\n$/);

  await page.getByLabel('Usage of').selectOption('All teams');
  await eventually(
      async () => (await figures('Node-hours on nodes without GPUs', 'guests')).slice(0, 2),
      ['guests', '1,000']);
  await page.emulateMedia({media: 'print'});
  assert.equal(await page.getByRole('button').count(), 0);
  await sees(page, 'Usage of all teams');
}
