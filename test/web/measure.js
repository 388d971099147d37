// For test/run bench-page.
import * as steps from './steps.js';

const {box, button, editor, eventually, sees} = steps;
const rounds = 7;

function report(label, times) {
  times.sort((a, b) => a - b);
  const [median, worst] = [times[times.length >> 1], times.at(-1)].map(Math.round);
  console.log(`${label}: median ${median} ms, worst ${worst} ms of ${times.length}`);
}

async function time(label, measure) {
  const times = [];
  for (let round = 0; round < rounds; ++round) times.push(await measure(round));
  report(label, times);
}

/** From a click, or from typing the text, until the frame that shows its effect. */
const untilPainted = (page, selector, text) => page.evaluate(async ([selector, text]) => {
  const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  const target = document.querySelector(selector);
  await frame();
  const began = performance.now();
  if (text === undefined) {
    target.click();
  } else {
    target.value = text;
    target.dispatchEvent(new Event('input', {bubbles: true}));
  }
  await frame();
  return performance.now() - began;
}, [selector, text]);

async function elapsed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

async function measureViewers() {
  const headers = {Authorization: `Bearer ${steps.token}`};
  const get = async path => (await fetch(steps.url + path, {headers})).arrayBuffer();
  const looks = async () =>
      +Buffer.from(await get('/metrics')).toString().match(/^\w+looks_total (\d+)/m)[1];
  console.log(`A refresh that has news: ${
      Math.round((await get('/api/v1/overview')).byteLength / 1000)} kB`);
  const before = await looks();
  const times = [];
  const pause = milliseconds => new Promise(done => setTimeout(done, milliseconds));
  await Promise.all(Array.from({length: 100}, async (_, viewer) => {
    await pause(20 * viewer);
    for (let round = 0; round < 5; ++round) {
      times.push(await elapsed(() => get('/api/v1/overview')));
      await pause(2000);
    }
  }));
  report('100 viewers fetch all of it every 2 s', times);
  console.log(`Looks at Slurm meanwhile: ${await looks() - before}`);
}

async function measureCalendar(page) {
  await time('Open the calendar', async () => {
    await steps.showTab(page, 'History');
    return untilPainted(page, '#tab-calendar');
  });
  await page.getByLabel('Time shown').selectOption('Half year');
  await time('Scroll half a year of it to other racks', round => page.evaluate(async round => {
    const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const began = performance.now();
    document.querySelector('#calendar-scroller').scrollTop = 140000 + 4000 * round;
    await frame();
    return performance.now() - began;
  }, round));
  await page.getByRole('button', {name: /\(daily\)/}).first().waitFor();
  await time('Filter it', round => untilPainted(page, '#calendar-search', `team${round + 1}`));
  await button(page, 'Find a slot').click();
  await steps.finder(page).getByLabel('Team', {exact: true}).selectOption('team1');
  await time(
      'Find a slot', round => elapsed(async () => {
                       await steps.finder(page).getByLabel('How many').fill(`${100 + round}`);
                       await sees(steps.finder(page), `${100 + round} nodes`);
                     }));
  await button(steps.finder(page), 'Cancel').click();
}

export async function everything(page) {
  await steps.openAsAdministrator(page);
  await sees(page, 'of 10,000');
  await time('Load the page, with the map', async () => {
    await page.reload({waitUntil: 'commit'});
    const shown = await page.waitForFunction(
        () => document.querySelector('.rack') &&
            new Promise(
                  done => requestAnimationFrame(() => setTimeout(() => done(performance.now())))));
    return shown.jsonValue();
  });
  await time('Redraw the map after a change in every rack', async round => {
    await page.evaluate(async used => {
      const {state} = await import('./data/state.js');
      state.overview.nodes.forEach((node, index) => node.gpusUsed = index % 10 ? 0 : used);
    }, round + 1);
    return untilPainted(page, '#tab-reservations');
  });
  await steps.showTab(page, 'Inventory');
  await time('Search the inventory', round => untilPainted(page, '#search', `n${round + 1}`));
  await untilPainted(page, '#search', '');
  await time('Sort it by holder', () => untilPainted(page, '#inventory th:nth-child(6) button'));
  await steps.showTab(page, 'Usage');
  await sees(page, 'Usage of all teams');
  await time('Load a year of usage', async () => {
    await page.getByLabel('Period').selectOption('This month');
    await eventually(() => page.locator('[data-key=gpu_hours] .month').count(), 1);
    return elapsed(async () => {
      await page.getByLabel('Period').selectOption('12 months');
      await eventually(() => page.locator('[data-key=gpu_hours] .month').count(), 12);
    });
  });
  await measureCalendar(page);
  await time('Open the editor', async () => {
    const took = await untilPainted(page, '#reserve');
    await button(editor(page), 'Cancel').click();
    return took;
  });
  await steps.startReserving(page, 'team1');
  await time('Select a rack', () => untilPainted(page, '.pick-rack input'));
  await box(page, 'rack-0').uncheck();
  await steps.addHostList(page, 'n[8001-9000]');
  await sees(editor(page), 'n[8001-9000] (8000 h100)');
  report(
      'Reserve 1,000 more nodes, and sync',
      [await elapsed(() => steps.save(editor(page), 'Reserve'))]);
  await page.goto('about:blank');
  await measureViewers();
}
