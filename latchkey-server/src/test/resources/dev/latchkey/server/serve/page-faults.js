// Lists what is wrong with the page as it is now: breaches of WCAG AA, a sideways scroll, and numbers that a line break splits.

const done = arguments[0];
const faults = [];

if (document.documentElement.scrollWidth > screen.width) {
  faults.push(`The page is ${document.documentElement.scrollWidth} px wide.`);
}

const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
for (let text; text = texts.nextNode();) {
  for (const number of text.parentElement.closest('pre') ? [] : text.data.matchAll(/\d[\d,]*\d/g)) {
    const range = new Range();
    range.setStart(text, number.index);
    range.setEnd(text, number.index + number[0].length);
    const box = text.parentElement.closest('.card')?.getBoundingClientRect();
    if (new Set([...range.getClientRects()].map((part) => part.top)).size > 1) {
      faults.push(`${number[0]} is broken, in "${text.data}".`);
    } else if (box && range.getBoundingClientRect().right > box.right) {
      faults.push(`${number[0]} sticks out of its card.`);
    }
  }
}

axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'] }).then(({ violations, passes }) => {
  if (!passes.some(({ id }) => id === 'color-contrast')) {
    faults.push('No contrast was computed.');
  }
  done([...faults, ...violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id} ${node.target}: ${node.failureSummary}`))]);
}, (error) => done([String(error)]));
