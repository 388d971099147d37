// Two users at once, each signed in through the proxy.
import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';

import * as steps from './steps.js';

const {box, button, confirmation, editor, field, held, row, save, sees, showTab} = steps;

async function signIn(page, user) {
  const credentials = Buffer.from(`${user}:password`).toString('base64');
  await page.setExtraHTTPHeaders({Authorization: `Basic ${credentials}`});
  await page.goto('about:blank');
  await page.goto(steps.url);
  await sees(page.getByRole('banner'), user);
}

/** alice leads vision, bob is in it, and carol leads speech. */
export async function leadsAndMember(alice, id) {
  const other = await steps.anotherPage(alice);
  await signIn(alice, 'alice');
  await signIn(other, 'carol');
  await sees(alice, 'Lead of vision');
  assert(await button(alice, 'Reserve nodes').isHidden());
  await steps.openReservation(alice, id);
  assert(await box(alice, 'gpu4').isDisabled());
  assert(await field(editor(alice), 'stand-in').isDisabled());
  await field(editor(alice), 'Ends').fill('2091-01-01T00:00');
  await sees(editor(alice), 'only an administrator');
  assert.doesNotMatch(await editor(alice).innerText(), /reservectl|--/);
  await field(editor(alice), 'Ends').fill('2080-01-01T00:00');
  await field(editor(alice), 'scavengers').uncheck();
  await box(alice, 'gpu2').uncheck();
  await save(editor(alice), 'Save changes');

  await steps.chooseFromMenu(alice, `reservation ${id}`, 'Lend nodes');
  await field(editor(alice), 'Borrower').selectOption('speech');
  await button(editor(alice), '+ day').click();
  await save(editor(alice), 'Lend');
  const loan = steps.listed().find(each => each.kind === 'loan');

  // The lender lengthens it while the borrower is about to give it back.
  await sees(row(other, 'On loan from vision'), 'gpu1');
  await steps.chooseFromMenu(other, `reservation ${loan.id}`, 'Give back');
  await sees(confirmation(other), '- speech gpu1');
  await steps.openReservation(alice, loan.id);
  assert(await button(editor(alice), 'Release…').isHidden());
  await button(editor(alice), '+ day').click();
  await save(editor(alice), 'Save changes');
  await sees(confirmation(other), 'has changed meanwhile');
  await button(confirmation(other), 'Cancel').click();
  await steps.chooseFromMenu(other, `reservation ${loan.id}`, 'Give back');
  await save(confirmation(other), 'Give back');
  await row(alice, 'On loan').waitFor({state: 'hidden'});
  assert.equal(held(), 'speech gpu3; vision gpu1');

  await signIn(other, 'bob');
  await sees(other, 'Read only');
  await showTab(other, 'Calendar');
  await steps.drag(other, ['gpu4', 0.3], ['gpu4', 0.5]);
  await other.getByRole('button', {name: /^vision/}).first().click();
  await sees(other.getByRole('dialog'), 'secret-of-vision');
  assert(await editor(other).isHidden());
  await button(other, 'Close').click();
  await showTab(other, 'Teams');
  await sees(row(other, 'speech'), 'Private');
  await sees(row(other, 'vision'), 'Leads: alice');
  await showTab(other, 'History');
  await sees(row(other, 'alice'), 'lead of vision');
  assert.doesNotMatch(await other.content(), /secret-of-speech|Undo|Actions for/);
}

/** The test's browser is itself the trusted proxy. */
async function visitAs(page, user, tab) {
  await page.setExtraHTTPHeaders({'X-Remote-User': user});
  await page.goto('about:blank');
  await page.goto(`${steps.url}/#${tab}`);
}

/** The server has never seen Slurm. The test starts it once `asked` is there. */
export async function memberWithoutSlurm(page, asked) {
  await visitAs(page, 'bob', 'usage');
  await sees(page, 'Your teams are unknown');
  for (const [tab, text] of Object.entries(
           {Usage: 'The report', Events: 'The events', History: 'The history'})) {
    await showTab(page, tab);
    await sees(page.getByRole('tabpanel'), `${text} cannot be loaded`);
    assert.doesNotMatch(
        await page.locator('body').innerText(), /No changes|No events|were held|Read only/);
  }
  writeFileSync(asked, '');
  await sees(page, '+ vision gpu1');
  await sees(page.getByRole('banner'), 'Read only');
}

/** carol may read everything, and leads speech. Its gpu3 is down, and PrivateData hides much. */
export async function readerAndPrivacy(page) {
  const colourOfVision = () =>
      page.getByTitle('gpu1 · vision').evaluate(({style}) => style.getPropertyValue('--colour'));
  await visitAs(page, 'bob', 'events');
  await sees(row(page, 'gpu3'), /^Private$/);
  await showTab(page, 'Reservations');
  const colour = await colourOfVision();

  await visitAs(page, 'carol', 'reservations');
  await sees(page.getByRole('banner'), 'Lead of speech');
  await sees(page, 'secret-of-vision');
  assert.equal(await colourOfVision(), colour);
  await showTab(page, 'Teams');
  assert.equal(await button(page, 'Manage nodes').count(), 1);
  await button(page, 'Manage nodes').click();
  assert(await box(page, 'gpu2').isDisabled());
  await box(page, 'cpu1').uncheck();
  await save(editor(page), 'Save changes');
}
