import assert from 'node:assert/strict';

import * as steps from './steps.js';

const {box, button, confirmation, editor, eventually, held, reservectl, row, sees} = steps;

export async function signInAndReserve(page) {
  await page.goto(steps.url);
  await page.getByLabel('Token').fill('wrong');
  await button(page, 'Sign in').click();
  await sees(page, 'That token is not valid');
  assert.equal(await page.getByRole('tab').count(), 0);
  await page.getByLabel('Token').fill(steps.token);
  await button(page, 'Sign in').click();
  await sees(page, 'No nodes are reserved');

  await steps.startReserving(page, 'speech');
  await editor(page).getByLabel('Reason').fill('INC-7');
  await editor(page).getByLabel('Team', {exact: true}).selectOption('vision');
  assert(await button(page, 'Save changes').isDisabled());
  await box(page, 'gpu3').check();
  await sees(editor(page), '+ vision gpu3 (4 a100)');
  await steps.saveChanges(page);
  await sees(row(page, 'vision'), 'gpu3');

  await page.reload();
  await sees(row(page, 'vision'), '0 of 4');
  await button(page, 'Sign out').click();
  await page.getByLabel('Token').waitFor();
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
}

export async function selectByRackAndList(page) {
  await steps.openAsAdministrator(page);
  assert(!page.url().includes(steps.token));
  await steps.startReserving(page, 'Another team…');
  await editor(page).getByLabel('Account or group').fill('vison');
  await box(page, 'gpu1').check();
  await sees(editor(page), 'Did you mean vision?');
  await button(editor(page), 'Cancel').click();

  await steps.showTab(page, 'Teams');
  await button(row(page, 'vision'), 'Manage nodes').click();
  await sees(editor(page), 'Held by speech');
  assert(await box(page, 'gpu2').isDisabled());
  assert(await box(page, 'cpu2').isDisabled());
  await box(page, 'rack-1').check();
  await sees(editor(page), '1 node selected, 4 GPUs');
  await steps.addHostList(page, 'gpu[2-3]');
  await sees(editor(page), 'Nothing added: gpu2 (Held by speech)');
  await steps.addHostList(page, 'gpu[3-5]');
  await sees(editor(page), 'Nothing added: unknown node gpu5');
  await steps.addHostList(page, 'cpu1, gpu[3-4]');
  await sees(editor(page), '4 nodes selected, 12 GPUs');
  assert(await box(page, 'rack-2').isChecked());
  await editor(page).getByLabel('Ends').fill('2099-06-01T12:00');
  await steps.saveChanges(page);
  await steps.showTab(page, 'Reservations');
  await sees(row(page, 'vision'), '1 Jun 2099, 12:00');
}

export async function seeImpact(page, running, queued) {
  await steps.openAsAdministrator(page);
  await steps.startReserving(page, 'vision');
  await box(page, 'gpu1').check();
  await sees(editor(page), '1 queued job will be steered again');
  await sees(editor(page), `1 job will have nowhere to run: ${queued} (needs a100)`);
  await sees(
      editor(page), `1 running job of another team will keep running there: ${running} (dave`);
  await editor(page).getByLabel('Requeue').check();
  await sees(editor(page), `will be requeued: ${running} (dave)`);
  assert.equal(held(), '');
  await steps.saveChanges(page);
}

export async function releaseClearAndUndo(page) {
  await steps.openAsAdministrator(page);
  await row(page, 'vision').getByText('gpu[1-2]').click();
  await box(page, 'gpu1').uncheck();
  await button(page, 'Save changes').waitFor();
  await box(page, 'gpu2').uncheck();
  await button(editor(page), 'Release all nodes').click();
  await sees(confirmation(page), '- vision gpu[1-2]');
  await button(confirmation(page), 'Cancel').click();
  assert.equal(held(), 'speech gpu3; vision gpu[1-2]');
  await button(editor(page), 'Release all nodes').click();
  await button(confirmation(page), 'Release all nodes').click();
  await sees(page, 'Nodes updated');
  assert.equal(held(), 'speech gpu3');

  await button(page, 'Actions for speech').click();
  await page.getByRole('menuitem', {name: 'Clear reservation'}).click();
  await sees(confirmation(page), '- speech gpu3');
  assert.equal(held(), 'speech gpu3');
  await button(confirmation(page), 'Clear reservation').click();
  await sees(page, 'No nodes are reserved');

  await steps.showTab(page, 'History');
  await row(page, '- speech gpu3').first().getByRole('button', {name: 'Undo'}).click();
  await sees(confirmation(page), '+ speech gpu3');
  assert.equal(held(), '');
  await button(confirmation(page), 'Undo').click();
  await sees(page, 'undo of change');
}

export async function loseTwoRaces(page) {
  const selection = () => Promise.all([1, 2, 3, 4].map(n => box(page, `gpu${n}`).isChecked()));
  const refusal = editor(page).getByRole('alert').filter({hasText: 'Not saved'});
  await steps.openAsAdministrator(page);
  await button(page, 'Edit vision').click();
  await box(page, 'gpu2').check();
  await box(page, 'gpu3').check();

  reservectl('reserve speech gpu2', 'carol');
  await button(page, 'Save changes').click();
  await sees(refusal, /gpu2 is held by speech.*by carol/);
  await eventually(selection, [true, true, true, false]);
  await button(refusal, 'Deselect gpu2').click();

  reservectl('reserve vision gpu4', 'bob');
  await button(page, 'Save changes').click();
  await sees(refusal, /vision has changed meanwhile: bob made change \d+ .*\+ vision gpu4/);
  await eventually(selection, [true, false, true, false]);
  assert.equal(held(), 'speech gpu2; vision gpu1; vision gpu4');
  await button(refusal, 'Keep my selection').click();
  await sees(editor(page), '- vision gpu4');
  await steps.saveChanges(page);
}
