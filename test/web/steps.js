// What the browser tests share. They find things as a user does: by role and by name.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {setTimeout as pause} from 'node:timers/promises';

export const {WEB_URL: url, WEB_TOKEN: token} = process.env;

export const run = (program, ...words) => execFileSync(program, words).toString().trim();

export function reservectl(words, user = '') {
  const env = {...process.env, SUDO_USER: user};
  return execFileSync('reservectl', words.split(' '), {env}).toString();
}

export const listed = () => JSON.parse(reservectl('list --json')).reservations;

export const held = () => listed().map(({team, nodes}) => `${team} ${nodes}`).join('; ');

export const button = (within, name) => within.getByRole('button', {name, exact: true});
export const editor = page => page.locator('#editor');
export const finder = page => page.locator('#finder');
export const toast = page => page.getByRole('status');
export const field = (within, name) => within.getByLabel(name).filter({visible: true});
export const confirmation = page => page.getByRole('alertdialog');
export const row = (page, text) => page.getByRole('row').filter({hasText: text});
export const showTab = (page, name) => page.getByRole('tab', {name}).click();

/** A node's or a rack's box in the editor. */
export const box = (page, name) =>
    editor(page).getByRole('checkbox', {name: RegExp(`^${name}\\b`)});

/** Waits until the text is to be seen. */
export const sees = (within, text) =>
    within.getByText(text).filter({visible: true}).first().waitFor();

export async function eventually(read, expected) {
  for (const deadline = Date.now() + 60000;; await pause(50)) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export async function openAsAdministrator(page) {
  await page.goto(`${url}/#token=${token}`);
  await button(page, 'Reserve nodes').waitFor();
}

export async function startReserving(page, team) {
  await button(page, 'Reserve nodes').click();
  await editor(page).getByLabel('Team', {exact: true}).selectOption(team);
}

export async function addHostList(page, hostList) {
  await editor(page).getByLabel('Host list').fill(hostList);
  await button(editor(page), 'Add').click();
}

export const openReservation = (page, id) =>
    page.getByRole('button', {name: `Open reservation ${id} `}).click();

export async function chooseFromMenu(page, subject, action) {
  await button(page, `Actions for ${subject}`).click();
  await page.getByRole('menuitem', {name: action}).click();
}

/** Saves once the impact shows, as it would for a person. */
export async function save(dialog, action) {
  await dialog.locator('.impact[aria-busy=false]').waitFor();
  await button(dialog, action).click();
  await dialog.waitFor({state: 'hidden'});
}

export const hasFocus = target => target.evaluate(element => element === document.activeElement);

/** A place in the calendar: on that node's row, so far across. */
export async function inCalendar(page, node, fraction) {
  const name = page.locator('#calendar-names').getByTitle(`${node} ·`);
  await name.scrollIntoViewIfNeeded();
  const [lanes, line] =
      [await page.locator('#calendar-lanes').boundingBox(), await name.boundingBox()];
  return [lanes.x + fraction * lanes.width, line.y + line.height / 2];
}

export async function drag(page, from, to) {
  await page.mouse.move(...await inCalendar(page, ...from));
  await page.mouse.down();
  await page.mouse.move(...await inCalendar(page, ...to), {steps: 3});
  await page.mouse.up();
}

/** What goes wrong in any page. run.js fails if there is any. */
export const faults = [];

export async function newPage(browser, device = {}) {
  const page = await browser.newPage({
    viewport: {width: 1280, height: 860},
    locale: 'en-GB',
    timezoneId: 'Europe/Berlin',
    ...device
  });
  page.setDefaultTimeout(60000);
  page.on('pageerror', error => faults.push(error.stack));
  page.on('dialog', dialog => faults.push(`dialog: ${dialog.message()}`));
  page.on('console', message => {
    const refusedRequest = message.text().startsWith('Failed to load resource');
    if (message.type() === 'error' && !refusedRequest) faults.push(message.text());
  });
  return page;
}

/** As in another person's browser. */
export const anotherPage = page => newPage(page.context().browser());
