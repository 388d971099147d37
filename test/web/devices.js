import assert from 'node:assert/strict';

import * as steps from './steps.js';

const {box, button, confirmation, editor, eventually, hasFocus, held, sees} = steps;

async function tabTo(page, target) {
  for (let presses = 0; !await hasFocus(target); ++presses) {
    assert(presses < 50, `Tab never reaches ${target}`);
    await page.keyboard.press('Tab');
  }
}

export async function byKeyboard(page) {
  const {keyboard} = page;
  const press = async (target, key) => {
    await tabTo(page, target);
    await keyboard.press(key);
  };
  await page.goto(steps.url);
  await page.getByLabel('Token').waitFor();
  await keyboard.type(`${steps.token}\n`);
  await press(button(page, 'Reserve nodes'), 'Enter');
  await keyboard.press('Escape');
  await eventually(() => hasFocus(button(page, 'Reserve nodes')), true);
  await keyboard.press('Enter');
  await keyboard.press('v');
  await press(box(page, 'gpu1'), 'Space');

  steps.reservectl('reserve speech gpu4');
  await sees(editor(page), 'Held by speech');
  assert(await hasFocus(box(page, 'gpu1')), 'a refresh took the focus');
  await sees(editor(page), '+ vision gpu1');
  await press(button(editor(page), 'Reserve'), 'Enter');
  await sees(page, 'Nodes reserved');
  await eventually(() => hasFocus(button(page, 'Reserve nodes')), true);
  assert.equal(held(), 'speech gpu4; vision gpu1');

  await press(page.getByRole('tab', {name: 'Reservations'}), 'ArrowRight');
  await page.getByRole('tabpanel', {name: 'Calendar'}).waitFor();
  await keyboard.press('Home');
  await press(steps.row(page, 'vision').getByRole('button', {name: 'Actions'}), 'Enter');
  await keyboard.press('ArrowUp');
  await keyboard.press('Enter');
  await sees(confirmation(page), '- vision gpu1');
  assert(await hasFocus(button(confirmation(page), 'Cancel')));
  await press(button(confirmation(page), 'Release all'), 'Enter');
  await sees(page, 'Nodes released');
}

/** What sticks out of the screen or its card sideways, or is cut off there. */
const overflowing = page => page.evaluate(() => {
  const right = element => element?.getBoundingClientRect().right ?? Infinity;
  return [...document.querySelectorAll('body *:not(.block *)')]
      .filter(
          element => right(element) >
              Math.min(innerWidth, screen.width, right(element.closest('.card, dialog'))) + 1)
      .map(element => element.outerHTML.slice(0, 80));
});

async function checkEveryTab(page, team) {
  await steps.openAsAdministrator(page);
  for (const tab
           of ['Inventory', 'Teams', 'Usage', 'Events', 'History', 'Reservations', 'Calendar']) {
    await steps.showTab(page, tab);
    await sees(page.getByRole('tabpanel'), team);
    assert.deepEqual(await overflowing(page), [], tab);
  }
}

export async function onPhone(page, team, job) {
  const wide = await steps.anotherPage(page);
  await wide.setViewportSize({width: 900, height: 700});
  await checkEveryTab(wide, team);
  await wide.close();

  await checkEveryTab(page, team);
  await page.touchscreen.tap(...await steps.inCalendar(page, 'gpu1', 0.5));
  await editor(page).getByLabel('Team', {exact: true}).selectOption('vision');
  for (const name of ['Starts', 'Ends']) await steps.field(editor(page), name).clear();
  const warning = editor(page).getByText(`${job} (needs`);
  await warning.waitFor();
  assert.deepEqual(await overflowing(page), []);
  const top = async target => (await target.boundingBox()).y;
  assert(
      await top(warning) < await top(button(editor(page), 'Reserve')),
      'Save comes before the warning');
  await steps.save(editor(page), 'Reserve');
}

const phone = {
  width: 375,
  height: 740
};
onPhone.device = {
  viewport: phone,
  screen: phone,
  isMobile: true,
  hasTouch: true
};
