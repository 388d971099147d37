import assert from 'node:assert/strict';

import * as steps from './steps.js';

const {box, button, editor, row, sees, showTab} = steps;

async function signIn(page, user) {
  const credentials = Buffer.from(`${user}:password`).toString('base64');
  await page.setExtraHTTPHeaders({Authorization: `Basic ${credentials}`});
  await page.goto('about:blank');
  await page.goto(steps.url);
  await sees(row(page, 'vision'), 'secret-of-vision');
}

export async function leadAndMember(page) {
  await signIn(page, 'alice');
  await sees(page, 'Lead of vision');
  assert(await button(page, 'Reserve nodes').isHidden());
  assert.equal(await button(page, 'Edit speech').count(), 0);
  await button(page, 'Edit vision').click();
  assert(await box(page, 'gpu4').isDisabled());
  await box(page, 'gpu2').uncheck();
  await sees(editor(page), '- vision gpu2');
  await steps.saveChanges(page);

  await signIn(page, 'bob');
  await sees(page, 'Read only');
  assert.equal(await button(page, 'Edit vision').count(), 0);
  assert.doesNotMatch(await page.locator('body').innerText(), /secret-of-speech/);
  await showTab(page, 'Teams');
  await sees(row(page, 'speech'), 'Private');
  await sees(row(page, 'vision'), 'Leads: alice');
  await showTab(page, 'History');
  await sees(row(page, 'alice'), 'lead of vision');
  assert.doesNotMatch(await page.locator('body').innerText(), /speech|Undo/);
}
