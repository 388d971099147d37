// No slip of the hand loses anything, and nothing is saved that was not shown.
import assert from 'node:assert/strict';

import * as steps from './steps.js';

const {box, button, editor, eventually, field, held, listed, reservectl, row, save, sees, toast} =
    steps;

const block = (page, name) => page.getByRole('application').getByRole('button', {name});

async function openCalendar(page) {
  await steps.openAsAdministrator(page);
  await steps.showTab(page, 'Calendar');
}

/** vision has gpu1. */
export async function saveTooSoon(page, id) {
  await steps.openAsAdministrator(page);
  await steps.openReservation(page, id);
  await sees(editor(page), 'Nothing would change');
  await editor(page).getByLabel('Host list').fill('gpu2 gpu3');
  await sees(editor(page), 'Add the host list');
  assert.doesNotMatch(await editor(page).innerText(), /Nothing would change/);
  await button(editor(page), 'Save changes').click();
  await sees(editor(page), 'Not saved yet');
  await sees(editor(page), '+ vision gpu[2-3]');

  // Both clicks come before any preview can.
  await box(page, 'gpu4').evaluate(tile => {
    tile.click();
    document.querySelector('#editor .save').click();
  });
  await sees(editor(page), '+ vision gpu[2-4]');
  await sees(editor(page), 'Not saved yet');
  assert.equal(held(), 'vision gpu1');
  await save(editor(page), 'Save changes');
}

/** vision has every node, with no end. */
export async function doubleClickAndEscape(page) {
  await openCalendar(page);
  // Find a place where the editor will put a ticked node.
  await block(page, /^vision/).first().click();
  assert(await button(editor(page), '+ day').isHidden(), 'a day is added to no end');
  const tile = await editor(page).locator('.tile').nth(1).boundingBox();
  const point = [tile.x + tile.width / 2, tile.y + tile.height / 2];
  await page.keyboard.press('Escape');
  await editor(page).waitFor({state: 'hidden'});
  await page.evaluate(([, y]) => {
    const below =
        document.querySelector('#calendar-blocks button').getBoundingClientRect().top + 10;
    document.querySelector('main').style.translate = `0 ${y - below}px`;
  }, point);
  await page.mouse.dblclick(...point);
  await sees(editor(page), 'Nothing would change');
  await sees(editor(page), '6 nodes selected');

  // The next tile moves up under the pointer.
  await field(editor(page), 'Show only selected').check();
  await editor(page).locator('.tile').first().dblclick();
  await sees(editor(page), '5 nodes selected');

  for (let presses = 0; presses < 3; ++presses) await page.keyboard.press('Escape');
  await button(editor(page), 'Keep editing').click();
  await sees(editor(page), '5 nodes selected');
  await button(editor(page), 'Lend nodes…').click();
  await sees(editor(page), 'Your changes are not saved');
  await page.keyboard.press('Escape');
  await button(editor(page), 'Discard them').click();
  await editor(page).waitFor({state: 'hidden'});
}

/** vision has gpu1 for 20 days, and lends it from the 5th to the 8th. speech has gpu3 then too. */
export async function splitAndDrag(page) {
  await openCalendar(page);
  await steps.drag(page, ['gpu3', 2.5 / 31], ['gpu3', 12.5 / 31]);
  await sees(editor(page), /shorter than your selection, since gpu3 is taken: speech from/);
  await page.keyboard.press('Escape');

  await block(page, /^vision/).first().click();
  await sees(editor(page), /The one that you clicked ends at .*when loan \d+ of guests begins/);
  const soon = new Date(Date.now() + 6 * 86400000).toISOString().slice(0, 16);
  await field(editor(page), 'Ends').fill(soon);
  await sees(editor(page), 'These times would delete gpu1 from');
  assert(await button(editor(page), 'Save changes').isDisabled());
  await field(editor(page), 'Give up gpu1').check();
  await sees(editor(page), '- vision gpu1');
}

export async function keepTheirMember(page) {
  const dialog = page.locator('#team-editor');
  await steps.openAsAdministrator(page);
  await steps.showTab(page, 'Teams');
  await button(page, 'New team').click();
  await dialog.getByLabel('Name').fill('Speech');
  await dialog.getByLabel('Users').fill('dave');
  await sees(dialog, 'There is a team speech already');
  assert(await button(dialog, 'Make team').isDisabled());
  await button(dialog, 'Cancel').click();

  await steps.chooseFromMenu(page, 'beta', 'Members and settings');
  await dialog.getByLabel('Users').fill('alice, carol');
  reservectl('team add beta --users dave');
  await button(dialog, 'Keep my changes').click();
  await save(dialog, 'Save changes');
}

/** vision has gpu[1-2] until 2090, and gpu4 from then on. speech has cpu1. */
export async function manageNodes(page) {
  const manage = team => button(row(page, team).first(), 'Manage nodes').click();
  await steps.openAsAdministrator(page);
  await steps.showTab(page, 'Teams');
  await manage('vision');
  await sees(editor(page), 'until 1 Jan 2090');
  assert(await box(page, 'cpu1').isDisabled());
  await box(page, 'gpu1').uncheck();
  await box(page, 'gpu3').check();
  await save(editor(page), 'Save changes');
  await sees(toast(page), 'Nodes updated');
  assert.equal(held(), 'speech cpu1; vision gpu[2-3]; vision gpu4');
  assert.equal(listed()[1].end, '2090-01-01T00:00:00Z');

  await manage('vision');
  await box(page, 'gpu2').uncheck();
  reservectl('reserve vision cpu2 --end 2090-01-01T00:00Z');
  await button(editor(page), 'Keep my changes').click();
  await eventually(
      () => Promise.all(['cpu2', 'gpu2', 'gpu3'].map(name => box(page, name).isChecked())),
      [true, false, true]);
  await button(editor(page), 'Clear selection').click();
  await save(editor(page), 'Save changes');
}
