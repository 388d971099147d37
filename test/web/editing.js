// Making and changing reservations and teams.
import assert from 'node:assert/strict';

import * as steps from './steps.js';

const {
  box,
  button,
  confirmation,
  editor,
  eventually,
  field,
  held,
  listed,
  reservectl,
  row,
  save,
  sees,
  toast
} = steps;

const termsOf = team =>
    listed().filter(each => each.team === team).map(({nodes,
                                                      end,
                                                      reason}) => `${nodes} ${end} ${reason}`);

export async function signInAndReserve(page) {
  await page.goto(steps.url);
  await page.getByLabel('Token').fill('wrong');
  await button(page, 'Sign in').click();
  await sees(page, 'That token is not valid');
  assert.equal(await page.getByRole('tab').count(), 0);
  await page.getByLabel('Token').fill(steps.token);
  await button(page, 'Sign in').click();
  await sees(page, 'No nodes are reserved');

  await steps.startReserving(page, 'vision');
  await field(editor(page), 'Reason').fill('INC-7');
  assert(await button(editor(page), 'Reserve').isDisabled());
  await box(page, 'gpu3').check();
  await sees(editor(page), '+ vision gpu3 (4 a100)');
  await save(editor(page), 'Reserve');
  await sees(toast(page), 'Nodes reserved');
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
  await steps.chooseFromMenu(page, 'vision', 'Reserve nodes');
  await sees(editor(page), 'Held by speech');
  assert(await box(page, 'gpu2').isDisabled());
  assert(await box(page, 'cpu2').isDisabled());
  await box(page, 'rack-1').check();
  await sees(editor(page), '1 node selected, 4 GPUs');
  await steps.addHostList(page, 'gpu[2-3]');
  await sees(editor(page), 'Nothing added: gpu2 (Held by speech');
  await steps.addHostList(page, 'gpu[3-4]');
  await sees(editor(page), '3 nodes selected, 12 GPUs');
  assert(await box(page, 'rack-2').isChecked());
  await field(editor(page), 'Ends').fill('2099-06-01T12:00');

  // Typed, but not added.
  await editor(page).getByLabel('Host list').fill('cpu1, gpu5');
  await button(editor(page), 'Reserve').click();
  await sees(editor(page), 'Nothing added: gpu5 (No such node)');
  assert.equal(held(), 'speech gpu2');
  await steps.addHostList(page, 'cpu1');
  await sees(editor(page), '4 nodes selected');
  await save(editor(page), 'Reserve');
  await steps.showTab(page, 'Reservations');
  await sees(row(page, 'vision'), '1 Jun 2099, 12:00');
}

/** vision has gpu1 until 2090, gpu2 with no end, and gpu3 from 2080 until 2081. */
export async function keepTerms(page, first, second) {
  const before = termsOf('vision');
  await steps.openAsAdministrator(page);
  await sees(row(page, 'gpu1'), '1 Jan 2090, 01:00');
  await sees(row(page, 'gpu2'), 'No end');
  await sees(row(page, 'gpu3'), '1 Jan 2080, 01:00');
  await page.getByTitle(/^gpu3 · unreserved.*vision from 1 Jan 2080/).waitFor();

  await steps.startReserving(page, 'vision');
  await sees(editor(page), 'Held by vision from 1 Jan 2080, 01:00 until 1 Jan 2081');
  assert(await box(page, 'gpu3').isDisabled());
  await field(editor(page), 'Ends').fill('2079-01-01T01:00');
  await box(page, 'gpu3').check();
  await field(editor(page), 'Ends').clear();
  await sees(editor(page), 'vision has gpu3 for some of that time already');
  assert(await button(editor(page), 'Reserve').isDisabled());
  await field(editor(page), 'Ends').fill('2079-03-26T02:30');
  await sees(editor(page), 'The clocks skip');
  await field(editor(page), 'Reason').fill('dropped');
  await button(editor(page), 'Cancel').click();

  await steps.openReservation(page, second);
  assert.equal(await field(editor(page), 'Ends').inputValue(), '');
  assert.equal(await field(editor(page), 'Reason').inputValue(), 'two');
  await button(editor(page), 'Cancel').click();

  await steps.openReservation(page, first);
  await box(page, 'gpu4').check();
  await field(editor(page), 'Reason').fill('new');
  await sees(editor(page), '+ vision gpu[1,4] (4 a100, 4 h100) until 1 Jan 2090, 01:00, "new"');
  await sees(editor(page), 'Times are in Europe/Berlin');
  await save(editor(page), 'Save changes');
  assert.deepEqual(termsOf('vision'), ['gpu[1,4] 2090-01-01T00:00:00Z new', ...before.slice(1)]);
}

export async function loseRaces(page, id) {
  const selection = () => Promise.all([1, 2, 3, 4].map(n => box(page, `gpu${n}`).isChecked()));
  const problem = editor(page).locator('.problem');
  await steps.openAsAdministrator(page);
  await steps.openReservation(page, id);
  await box(page, 'gpu2').check();
  await box(page, 'gpu3').check();
  await field(editor(page), 'Ends').fill('2099-06-01T12:00');
  await field(editor(page), 'Reason').fill('mine');

  reservectl('reserve speech gpu2', 'carol');
  await button(page, 'Save changes').click();
  await sees(problem, /Not saved.*gpu2 is held by speech.*by carol/);
  assert.doesNotMatch(await problem.innerText(), /reservectl|--/);
  await eventually(selection, [true, true, true, false]);
  await button(problem, 'Deselect gpu2').click();

  reservectl(`update ${id} --nodes gpu[1,4] --no-lend`, 'bob');
  await button(page, 'Save changes').click();
  await sees(problem, /Not saved.*has changed meanwhile: bob made change/);
  await eventually(selection, [true, false, true, false]);
  await button(problem, 'Keep my changes').click();
  await eventually(selection, [true, false, true, true]);
  assert(!await field(editor(page), 'scavengers').isChecked());
  await save(editor(page), 'Save changes');
  assert.deepEqual(termsOf('vision'), ['gpu[1,3-4] 2099-06-01T10:00:00Z mine']);
}

export async function releaseAndUndo(page, id) {
  await steps.openAsAdministrator(page);
  await row(page, 'gpu[1-2]').getByText('gpu[1-2]').click();
  await button(editor(page), 'Release…').click();
  await sees(confirmation(page), '- vision gpu[1-2]');
  await button(confirmation(page), 'Cancel').click();
  assert.equal(held(), 'speech gpu3; speech gpu4; vision gpu[1-2]');
  await button(editor(page), 'Release…').click();
  await save(confirmation(page), 'Release');
  await editor(page).waitFor({state: 'hidden'});
  await sees(toast(page), 'Reservation released');
  await eventually(() => steps.hasFocus(page.getByRole('tabpanel')), true);

  await steps.chooseFromMenu(page, `reservation ${id}`, 'Release all of speech');
  await sees(confirmation(page), '- speech gpu4');
  await save(confirmation(page), 'Release all');
  await sees(page, 'No nodes are reserved');

  await steps.showTab(page, 'History');
  await row(page, '- speech gpu3').first().getByRole('button', {name: 'Undo'}).click();
  await sees(confirmation(page), '+ speech gpu3');
  assert.equal(held(), '');
  await field(confirmation(page), 'Reason').fill('a slip');
  await save(confirmation(page), 'Undo');
  await sees(page, 'Undo of change');
  await sees(page, 'Undone by change');
}

export async function keepNodesIdle(page, id) {
  await steps.openAsAdministrator(page);
  await steps.openReservation(page, id);
  await field(editor(page), 'Nodes to keep idle').fill('-1');
  await sees(editor(page), 'Give a whole number of nodes to keep idle');
  await field(editor(page), 'Nodes to keep idle').fill('1');
  await sees(editor(page), 'keeps 1 idle');
  await save(editor(page), 'Save changes');
  await sees(row(page, 'vision'), 'Keeps 1 idle');
  assert.equal(listed()[0].keep_idle, 1);
}

export async function editCourse(page, id) {
  await steps.openAsAdministrator(page);
  await steps.openReservation(page, id);
  await field(editor(page), 'Extra nodes').check();
  await field(editor(page), 'Longest job').fill('two hours');
  await sees(editor(page), 'is not a duration');
  await field(editor(page), 'Longest job').fill('90');
  await editor(page).locator('#start').fill('2080-01-02T07:30');
  await sees(editor(page), 'under any of their accounts');
  await save(editor(page), 'Save changes');
  await sees(row(page, 'guests'), 'Jobs of up to 01:30:00');

  await steps.showTab(page, 'Teams');
  await steps.chooseFromMenu(page, 'guests', 'Rename');
  await field(steps.confirmation(page), 'New name').fill('cs101');
  await sees(steps.confirmation(page), 'is now called cs101');
  await save(steps.confirmation(page), 'Rename');
}

export async function manageTeams(page) {
  const dialog = page.locator('#team-editor');
  const team = name =>
      JSON.parse(reservectl('team list --json')).teams.find(each => each.name === name);
  await steps.openAsAdministrator(page);
  await steps.showTab(page, 'Teams');
  await steps.chooseFromMenu(page, 'vision', 'Members and settings');
  await dialog.getByLabel('Users').fill('dave, ');
  await dialog.getByLabel('Leads').fill('alice');
  await dialog.getByLabel('overflow').check();
  await dialog.getByLabel('QOS on its own nodes').fill('none');
  await dialog.getByLabel('Node access').selectOption('One user a node');
  await save(dialog, 'Save changes');
  await sees(row(page, 'vision'), 'alice, bob, dave, erin');
  const {groups, users, leads, overflow, node_access} = team('vision');
  assert.deepEqual(
      [groups, users, leads, overflow, node_access],
      [['vision'], ['dave'], ['alice'], true, 'single_user']);
  assert.match(reservectl('export'), /own_qos: "?none/);

  await steps.chooseFromMenu(page, 'vision', 'Members and settings');
  await button(dialog, 'Remove team…').click();
  await save(confirmation(page), 'Remove');
  await dialog.waitFor({state: 'hidden'});
  assert.equal(team('vision'), undefined);

  await steps.startReserving(page, 'nlp');
  await box(page, 'gpu2').check();
  await sees(editor(page), 'nlp is another group than NLP');
  assert.doesNotMatch(await editor(page).innerText(), /reservectl|--/);
  await button(editor(page), 'Cancel').click();
  await steps.chooseFromMenu(page, 'nlp', 'Make it a team');
  await dialog.getByLabel('Name').fill('nlp-2');
  await save(dialog, 'Make team');
  await steps.chooseFromMenu(page, 'nlp-2', 'Reserve nodes');
  await box(page, 'gpu2').check();
  await save(editor(page), 'Reserve');
}

export async function replaceFailedNode(page) {
  await steps.openAsAdministrator(page);
  await sees(row(page, 'gpu1'), 'gpu1 is down');
  await row(page, 'Stands in for gpu1').getByText('gpu2', {exact: true}).click();
  await button(page, 'Keep it in place of gpu1…').click();
  await sees(confirmation(page), '- vision gpu1');
  await button(confirmation(page), 'Cancel').click();

  await page.getByRole('link', {name: 'See which'}).click();
  await sees(page, `gpu2 stands in for vision's gpu1`);
  await sees(row(page, 'bad fan').first(), 'gpu2');
  await button(page, 'Replace gpu1').click();
  await confirmation(page).getByLabel('With').fill('gpu3');
  await sees(confirmation(page), 'gpu3 has');
  await save(confirmation(page), 'Replace');
}
