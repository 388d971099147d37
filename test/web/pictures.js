import * as steps from './steps.js';

const {button, confirmation, editor, finder, sees, showTab} = steps;

async function takeDialogs(page, take) {
  await showTab(page, 'Reservations');
  await steps.openReservation(page, 1);
  await steps.box(page, 'gpu9').check();
  await steps.field(editor(page), 'Requeue').check();
  await sees(editor(page), 'will be requeued');
  await take('editor');
  steps.reservectl('update 1 --end -1:00:00', 'bob');
  await sees(editor(page), 'Keep my changes');
  await editor(page).locator('.actions').scrollIntoViewIfNeeded();
  await take('editor-conflict');
  await button(editor(page), 'Start from their change').click();
  await button(editor(page), 'Release…').click();
  await sees(confirmation(page), '- vision');
  await take('release');
  await button(confirmation(page), 'Cancel').click();
  await button(editor(page), 'Cancel').click();

  await button(page, 'Find a slot').click();
  await finder(page).getByLabel('Team', {exact: true}).selectOption('guests');
  await finder(page).getByLabel('How many').fill('3');
  await sees(finder(page), 'Can be had');
  await take('find-a-slot');
  await button(finder(page), 'Book this…').click();
  await sees(editor(page), '+ guests');
  await take('editor-new');
  await button(editor(page), 'Cancel').click();

  await showTab(page, 'Teams');
  await steps.chooseFromMenu(page, 'speech', 'Members and settings');
  await page.getByLabel('Leads').fill('carol');
  await sees(page, '~ team speech');
  await take('team');
  await button(page.locator('#team-editor'), 'Cancel').click();
  await button(steps.row(page, 'vision').first(), 'Manage nodes').click();
  await steps.box(page, 'gpu10').check();
  await sees(editor(page), '+ vision');
  await page.keyboard.press('Escape');
  await take('manage-nodes');
  await button(editor(page), 'Discard them').click();

  await showTab(page, 'Reservations');
  await steps.row(page, 'Course').getByRole('button', {name: 'Open reservation'}).click();
  await sees(editor(page), 'Nothing would change');
  await take('editor-course');
  await page.keyboard.press('Escape');
}

export async function takeAll(page, folder) {
  const tabs = {
    Reservations: 'gpu1',
    Calendar: 'vision',
    Inventory: 'gpu1',
    Teams: 'alice',
    Usage: 'Idle',
    Events: 'Node down',
    History: '#1',
  };
  await page.goto(steps.url);
  await page.getByLabel('Token').waitFor();
  await page.screenshot({path: `${folder}/sign-in.png`});
  await steps.openAsAdministrator(page);
  for (const [prefix, width, colorScheme] of [['', 1280, 'light'], ['phone-', 375, 'dark']]) {
    const take = (name, fullPage) =>
        page.screenshot({path: `${folder}/${prefix}${name}.png`, fullPage});
    await page.setViewportSize({width, height: prefix ? 800 : 1000});
    await page.emulateMedia({colorScheme});
    await page.reload();
    for (const [tab, text] of Object.entries(tabs)) {
      await showTab(page, tab);
      await (
          prefix && tab === 'Usage' ? page.locator('#usage .bar').first().waitFor() :
                                      sees(page.getByRole('tabpanel'), text));
      await take(tab.toLowerCase(), true);
    }
    await showTab(page, 'Calendar');
    for (const length of ['Day', 'Week', 'Half year']) {
      await page.getByLabel('Time shown').selectOption(length);
      await take(`calendar-${length.toLowerCase().replace(' ', '-')}`, true);
    }
    await page.getByLabel('Time shown').selectOption('Month');
    await takeDialogs(page, take);
  }
  await showTab(page, 'Usage');
  await page.getByLabel('Usage of').selectOption('vision');
  await sees(page, 'Usage of vision');
  await page.setViewportSize({width: 1280, height: 1000});
  await page.emulateMedia({colorScheme: 'light'});
  await page.locator('#panel-usage').screenshot({path: `${folder}/statement.png`});
  if (!process.env.RESERVE_TEST_BROWSER)
    await page.pdf({path: `${folder}/statement.pdf`, format: 'A4'});
}
