import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';

import * as steps from './steps.js';

const {button, eventually, reservectl, row, sees, showTab} = steps;

async function checkInventory(page) {
  const rows = page.getByRole('tabpanel').locator('tbody tr');
  const shows = names => eventually(() => rows.locator('td:first-child').allInnerTexts(), names);
  await eventually(
      () => row(page, 'gpu1').getByRole('cell').allInnerTexts(),
      ['gpu1', 'rack-1', 'h100', '1 of 4', 'Mixed', 'vision', 'Replace…']);
  await sees(row(page, 'gpu4'), 'Unreachable');
  await button(page, 'Free GPUs').click();
  await button(page, 'Free GPUs').click();
  await shows(['gpu2', 'gpu3', 'gpu1', 'gpu4', 'cpu1', 'cpu2']);
  await button(page, 'Node').click();
  await page.getByLabel('Search nodes').fill('A100');
  await shows(['gpu3', 'gpu4']);
  await page.getByLabel('With free GPUs').check();
  await shows(['gpu3']);
  await page.getByLabel('With free GPUs').uncheck();
  await page.getByLabel('Search nodes').fill('gpu[2-3,9]');
  await shows(['gpu2', 'gpu3']);
  await page.getByLabel('Search nodes').fill('unreserved');
  await shows(['cpu1', 'cpu2', 'gpu3', 'gpu4']);
  await page.getByLabel('Search nodes').fill('nothing');
  await sees(page, 'No node matches');
  await page.getByLabel('Search nodes').clear();
  for (const [filter, choice, names] of [
           ['Reserved by', 'vision', ['gpu1', 'gpu2']], ['Rack', 'rack-2', ['gpu3', 'gpu4']],
           ['GPU type', 'No GPU', ['cpu1', 'cpu2']], ['State', 'Unreachable', ['gpu4']]]) {
    const list = page.getByRole('combobox', {name: filter});
    await list.selectOption({label: choice});
    await shows(names);
    await list.selectOption({index: 0});
  }
}

export async function lookAround(page, markup) {
  await steps.openAsAdministrator(page);
  await sees(row(page, 'vision'), '3 of 8');
  await sees(row(page, 'vision'), markup);

  const paint = (title, property) =>
      page.getByTitle(title).evaluate((cell, name) => cell.style.getPropertyValue(name), property);
  assert.equal(await paint('gpu1 · vision · 3 of 4 GPUs', '--load'), '75%');
  assert.equal(await paint('gpu1 ·', '--colour'), await paint('gpu2 ·', '--colour'));
  assert.notEqual(await paint('gpu1 ·', '--colour'), await paint('gpu3 ·', '--colour'));
  await page.getByTitle('cpu1 · unreserved · Drained').click();
  await sees(row(page, 'cpu1'), markup);
  assert.equal(await row(page, 'gpu1').count(), 0);
  await page.getByLabel('Search nodes').clear();
  await checkInventory(page);

  await showTab(page, 'Teams');
  await sees(row(page, 'vision'), 'alice, bob, erin');
  await sees(row(page, 'beta'), 'carol, dave, erin');
  await sees(row(page, 'beta'), 'Overflows');

  await showTab(page, 'Usage');
  await eventually(async () => {
    await page.getByLabel('Period').selectOption('This month');
    const [, held, used] = await row(page, 'vision').getByRole('cell').allInnerTexts();
    return 0 < +used && +used < +held;
  }, true);

  await showTab(page, 'History');
  await sees(page, `Reason: ${markup}`);
  assert.equal(await page.locator('main img').count(), 0);
}

export async function followChanges(page, controller, server) {
  const card = page.getByRole('region', {name: 'Unreserved nodes'});
  await page.goto(steps.url);
  await sees(card, /^Shared$/);
  await sees(card, '/etc/slurm/reserve.yaml');
  assert.equal(await card.locator('button, input, select').count(), 0);
  writeFileSync('/etc/slurm/reserve.yaml', 'default_policy: deny\n');
  reservectl('reserve vision gpu1');
  await sees(card, /^Blocked$/);
  await sees(row(page, 'vision'), '0 of 4');
  await page.getByTitle('gpu1 · vision').waitFor();
  await sees(page, 'Read only');
  assert.equal(
      await page.getByRole('button', {name: /Reserve nodes|Find a slot|Actions/}).count(), 0);
  writeFileSync('/etc/slurm/reserve.yaml', 'default_policy: deny\nmode: audit\n');
  await sees(card, /^Not enforced$/);
  assert.doesNotMatch(await card.innerText(), /cannot run/);

  process.kill(+controller, 'SIGSTOP');
  try {
    await sees(page, 'Slurm is unreachable');
    await showTab(page, 'History');
    await sees(page, '+ vision gpu1');
  } finally {
    process.kill(+controller, 'SIGCONT');
  }
  await page.getByText('Slurm is unreachable').waitFor({state: 'hidden'});

  process.kill(+server);
  await sees(page, 'This page is out of date');
}

export async function turnPages(page) {
  const editor = steps.editor(page);
  await steps.openAsAdministrator(page);
  await eventually(() => page.getByTitle(/ · unreserved · /).count(), 256);
  await page.getByTitle(/^n1 · /).click();
  await eventually(() => page.locator('#inventory td:first-child').allInnerTexts(), ['n1']);
  await page.getByLabel('Search nodes').clear();
  await button(page, 'Next').click();
  await button(page, 'Next').click();
  await sees(page, '201–256 of 256');
  assert(await steps.hasFocus(button(page, 'Next')));
  await sees(row(page, 'n250'), 'Future');
  await page.getByLabel('Search nodes').fill('gpu');
  await sees(row(page, 'gpu1'), 'h100');

  await steps.startReserving(page, 'vision');
  await steps.box(page, 'rack-9').check();
  await sees(editor, '250 nodes selected');
  await button(editor, 'Next').click();
  await steps.box(page, 'n250').uncheck();
  await steps.save(editor, 'Reserve');

  await showTab(page, 'Calendar');
  await page.getByRole('application').press('End');
  await sees(page.locator('#calendar-status'), /^n250, .*Unreserved/);
  await page.getByRole('application').getByRole('button', {name: /^vision/}).waitFor();
  assert(await page.locator('#calendar-names .name').count() < 100);
}

export async function followLinks(page, ...tokens) {
  for (const token of tokens) {
    await page.goto(`${steps.url}/#token=${token}`);
    await button(page, 'Sign out').click();
    await page.getByLabel('Token').waitFor();
  }
}
