// The page says only what is so: while the queue moves, and when something is down.
import assert from 'node:assert/strict';
import {existsSync, writeFileSync} from 'node:fs';

import * as steps from './steps.js';

const {box, button, confirmation, editor, eventually, field, held, row, run, save, sees, toast} =
    steps;

const submit = (user, ...options) =>
    run('runuser', '-u', user, '--', 'sbatch', '--parsable', '-D/tmp', '-o/dev/null', ...options,
        '--wrap=exec sleep 600');
const placeOf = job => run('squeue', '-h', '-j', job, '-o', '%T %N');

/** A job of a team that holds nothing. */
async function start(node) {
  const job = submit('dave', '-w', node);
  await eventually(() => placeOf(job), `RUNNING ${node}`);
  return job;
}

const isPreview = route => route.request().postDataJSON()?.dry_run;

/** Runs `act` in place of the next save's way to the server. */
async function onNextSave(page, act) {
  let isDone = false;
  await page.route('**/api/v1/**', route => {
    if (isDone || !/PATCH|DELETE|POST/.test(route.request().method()) || isPreview(route))
      return route.fallback();
    isDone = true;
    return act(route);
  });
}

export async function whileQueueMoves(page) {
  const gone = await start('gpu1');
  await steps.openAsAdministrator(page);
  await steps.startReserving(page, 'vision');
  await box(page, 'rack-1').check();
  await sees(editor(page), '1 job of another team will keep running there');
  await field(editor(page), 'Requeue').check();
  await sees(editor(page), `${gone} on gpu1 (dave)`);

  run('scancel', gone);
  const shown = await start('gpu2');
  await sees(editor(page), `${shown} on gpu2 (dave)`);
  await editor(page).getByText(`${gone} on gpu1`).waitFor({state: 'hidden'});

  // From here on a preview gets through only once Save is pressed.
  let letThrough;
  const pressed = new Promise(done => letThrough = done);
  await page.route('**/api/v1/reservations', route => pressed.then(() => route.fallback()));
  await page.waitForRequest('**/api/v1/reservations');
  const unseen = await start('gpu1');
  const stranded = submit('alice', '-H', '--gres=gpu:a100:1');
  await button(editor(page), 'Reserve').click();
  assert(await field(editor(page), 'Reason').isDisabled(), 'a control is live during the save');
  assert(await button(editor(page), 'Cancel').isDisabled());
  letThrough();
  await sees(editor(page), 'Not saved yet');
  await sees(editor(page), `${unseen} on gpu1 (dave)`);
  await sees(editor(page), `${stranded} (needs a100)`);
  assert.equal(held(), '');

  // This one starts while the save is on its way.
  let late;
  await onNextSave(page, async route => {
    late = await start('gpu1');
    await route.fallback();
  });
  await button(editor(page), 'Reserve').click();
  await sees(confirmation(page), 'Requeue 1 more job?');
  await sees(toast(page), '2 jobs of other teams requeued');
  await sees(toast(page), `${shown} on gpu2 (dave)`);
  await sees(toast(page), '1 job of another team still running there');
  await sees(toast(page), '1 job left with nowhere to run');
  assert.equal(placeOf(late), 'RUNNING gpu1');
  await eventually(() => [shown, unseen].map(placeOf), ['PENDING', 'PENDING']);
  await sees(confirmation(page), `${late} on gpu1 (dave)`);
  await save(confirmation(page), 'Requeue');
  await eventually(() => placeOf(late), 'PENDING');
}

export async function requeueAfterwards(page) {
  const [one, other] = [await start('gpu1'), await start('gpu2')];
  const reserve = words =>
      JSON.parse(steps.reservectl(`reserve ${words} --json`)).new_reservations[0];
  const ids = [reserve('vision gpu1'), reserve('speech gpu2')];
  await steps.openAsAdministrator(page);
  await steps.openReservation(page, ids[0]);
  await field(editor(page), 'Requeue').check();
  await sees(editor(page), 'The reservations stay as they are');
  await save(editor(page), 'Save changes');
  await sees(toast(page), 'Jobs requeued');
  await sees(toast(page), `${one} on gpu1`);
  await button(page, 'Dismiss').click();

  await steps.openReservation(page, ids[1]);
  await field(editor(page), 'Requeue').check();
  await field(editor(page), 'Ends').fill('2099-01-01T12:00');
  await save(editor(page), 'Save changes');
  await sees(toast(page), `${other} on gpu2`);
  await eventually(() => [one, other].map(placeOf), ['PENDING', 'PENDING']);
  await steps.showTab(page, 'History');
  await sees(row(page, 'token'), `requeue ${one}`);
}

export async function loseAnswers(page, first, second) {
  await steps.openAsAdministrator(page);
  await onNextSave(page, route => route.abort());
  await steps.chooseFromMenu(page, `reservation ${first}`, 'Release…');
  await sees(confirmation(page), '- vision gpu1');
  await button(confirmation(page), 'Release').click();
  await sees(confirmation(page), 'It may have been saved');
  await button(confirmation(page), 'Cancel').click();

  await onNextSave(page, async route => {
    await route.fetch();
    await route.fulfill({status: 502, body: 'Bad Gateway'});
  });
  await steps.chooseFromMenu(page, `reservation ${second}`, 'Release all of speech');
  await save(confirmation(page), 'Release all');
  await sees(toast(page), 'The history has it as change');
  assert.equal(held(), 'vision gpu1');

  await steps.showTab(page, 'History');
  await sees(page, '- speech gpu2');
  await page.route('**/api/**', route => route.abort());
  await sees(page, 'This page is out of date');
  await button(page, 'Sign out').click();
  await page.getByLabel('Token').waitFor();
  assert.doesNotMatch(await page.content(), /vision|speech/);
}

/** The server has never seen Slurm. The test starts it once `asked` is there, and then syncs. */
export async function withoutSlurm(page, asked) {
  await steps.openAsAdministrator(page);
  await sees(page, 'Slurm is unreachable');
  await page.getByTitle('gpu1 · vision · Load unknown').waitFor();
  assert.doesNotMatch(await page.locator('main').innerText(), /0 of \d/);
  await steps.showTab(page, 'Teams');
  await sees(row(page, 'vision'), 'Unknown until Slurm answers');
  await steps.showTab(page, 'Events');
  await sees(page, 'Unknown while Slurm is unreachable');

  await steps.startReserving(page, 'vision');
  await box(page, 'gpu2').check();
  await sees(editor(page), 'the impact on jobs is unknown');
  await save(editor(page), 'Reserve');
  await sees(toast(page), 'Saved, but Slurm is not yet in step');
  assert(!existsSync(asked));
  writeFileSync(asked, '');
  await sees(toast(page), 'Slurm is now in step');
  assert.doesNotMatch(await toast(page).innerText(), /not yet|cannot reach/);
}

export async function requeueIntoNowhere(page) {
  const job = await start('gpu1');
  await steps.openAsAdministrator(page);
  await steps.startReserving(page, 'vision');
  await box(page, 'gpu1').check();
  await field(editor(page), 'Requeue').check();
  await sees(editor(page), '1 job will have nowhere to run once requeued');
  await field(editor(page), 'Reason').fill('INC-8');
  await save(editor(page), 'Reserve');
  await sees(toast(page), '1 job requeued with nowhere to run');
  await eventually(() => placeOf(job), 'PENDING');
}

/** vision has gpu[1-2]. */
export async function findWhatIsFree(page) {
  const {finder} = steps;
  await steps.openAsAdministrator(page);
  await button(page, 'Find a slot').click();
  await finder(page).getByLabel('Team', {exact: true}).selectOption('speech');
  await finder(page).getByLabel('Which GPU').selectOption('a100');
  await sees(finder(page), 'gpu3');
  steps.reservectl('reserve guests gpu3');
  await sees(finder(page), 'gpu4');
  await finder(page).getByLabel('How many').fill('3');
  await sees(finder(page), 'there are only 2 such to pick from: gpu[3-4]');
  await button(finder(page), 'Cancel').click();

  await steps.startReserving(page, 'speech');
  await field(editor(page), 'Take nodes from').selectOption('vision');
  await button(editor(page), 'Pick for me…').click();
  await sees(finder(page), 'gpu1');
  await button(finder(page), 'Select these').click();
  await save(editor(page), 'Reserve');
}

/** The server lets anyone read. */
export async function loseToken(page) {
  const badge = page.getByRole('banner');
  await steps.openAsAdministrator(page);
  await page.goto(`${steps.url}/#token=wrong`);
  await sees(page, 'That token is not valid');
  await button(page, 'Cancel').click();
  await sees(badge, 'Administrator');
  await steps.startReserving(page, 'vision');
  await box(page, 'gpu1').check();
  await sees(editor(page), '+ vision gpu1');
  await page.evaluate(() => sessionStorage.clear());
  await sees(badge, 'Read only');
  assert(await button(page, 'Reserve nodes').isHidden());
}
