// The date fields, typed into key by key, since that is where browsers differ. The dates and times
// read the same in any order of day and month, and on either clock.
import assert from 'node:assert/strict';

import * as steps from './steps.js';

const {box, button, editor, field, save, sees} = steps;

async function type(page, id, keys) {
  await editor(page).locator(id).click({position: {x: 18, y: 18}});
  await page.keyboard.type(keys);
}

export async function typeCourse(page) {
  await steps.openAsAdministrator(page);
  await steps.startReserving(page, 'guests');
  await box(page, 'cpu1').check();
  await sees(editor(page), '+ guests cpu1');
  await type(page, '#end', '02022090');
  await sees(editor(page), 'Complete the end');
  assert(await button(editor(page), 'Reserve').isDisabled());
  await button(editor(page), 'Cancel').click();

  await steps.startReserving(page, 'guests');
  await box(page, 'cpu1').check();
  await sees(editor(page), '+ guests cpu1');
  await type(page, '#start', '020220900930A');
  await type(page, '#end', '020220901130A');
  await field(editor(page), 'Repeats').selectOption('Some days');
  assert(await field(editor(page), 'Thu').isChecked(), 'the day of the start');
  await field(editor(page), 'Tue').check();
  await type(page, '#until', '03032090');
  await save(editor(page), 'Reserve');
  await sees(steps.row(page, 'guests'), 'Tue, Thu');
  await sees(steps.row(page, 'guests'), '09:30–11:30');

  await steps.openReservation(page, steps.listed()[0].id);
  assert(await field(editor(page), 'Tue').isChecked());
  assert(!await field(editor(page), 'Wed').isChecked());
  await type(page, '#start', '020220900800A');
  await save(editor(page), 'Save changes');
}

/** Two classes follow each other on cpu1, in 40 days. */
export async function findClassAndReload(page) {
  const classOf = team =>
      page.getByRole('application').getByRole('button', {name: RegExp(`^${team}`)});
  await steps.openAsAdministrator(page);
  await steps.showTab(page, 'Inventory');
  for (const [words, names] of [
           ['gpu1, gpu3', 'gpu1 gpu3'], ['gpu1 gpu3 gpu9', 'gpu1 gpu3'],
           ['gpu[1, 3 - 4] cpu2', 'cpu2 gpu1 gpu3 gpu4'], ['rack-1 rack-2 a100', 'gpu3 gpu4'],
           ['guests, gpu2', 'cpu1 gpu2']]) {
    await page.getByLabel('Search nodes').fill(words);
    await steps.eventually(
        async () => (await page.locator('#inventory td:first-child').allInnerTexts()).join(' '),
        names);
  }
  await steps.showTab(page, 'Calendar');
  await button(page, 'Later').click();
  await page.getByLabel('Filter the calendar').fill('cpu[1-2]');
  await page.getByLabel('Grouping').selectOption('By GPU type');
  const title = await page.locator('#calendar-title').innerText();
  await page.reload();
  await classOf('guests').waitFor();
  assert.equal(await page.locator('#calendar-title').innerText(), title);
  assert.deepEqual(
      await page.locator('#calendar-names > div').allInnerTexts(),
      ['No GPU 2 nodes', 'cpu1', 'cpu2']);

  const [one, other] =
      [await classOf('guests').boundingBox(), await classOf('speech').boundingBox()];
  assert(
      one.width >= 12 && other.width >= 12 && one.x + one.width <= other.x + 0.5,
      JSON.stringify([one, other]));
  await classOf('speech').click();
  assert.equal(await editor(page).getByLabel('Team', {exact: true}).inputValue(), 'speech');
  await page.keyboard.press('Escape');
  await page.getByLabel('Time shown').selectOption('Week');
  await page.reload();
  await steps.eventually(() => page.getByLabel('Time shown').inputValue(), 'week');
  await steps.showTab(page, 'Inventory');
  assert.equal(await page.getByLabel('Search nodes').inputValue(), 'guests, gpu2');
}
