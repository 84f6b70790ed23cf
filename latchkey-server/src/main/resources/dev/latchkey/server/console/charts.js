// The two charts. Their history is what this tab has seen.

const KEPT_SECONDS = 300;
const SHORTEST_SECONDS = 30;
const GAP_SECONDS = 20;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 2 });
const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });

const timeRange = (last, first) => [Math.min(first, last - SHORTEST_SECONDS), last];

function chart(id, names) {
  const box = document.getElementById(id);
  const axis = {
    stroke: () => colour('quiet'),
    font: '11px system-ui, sans-serif',
    grid: { stroke: () => colour('line'), width: 1 },
    ticks: { show: false },
  };
  const plot = new uPlot({
    width: box.clientWidth,
    height: box.clientHeight,
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { range: ({ data: [times] }) => timeRange(times.at(-1) ?? Date.now() / 1000, times[0] ?? Infinity) },
      y: { range: (_, least, most) => [0, Math.max(1, most * 1.1)] },
    },
    axes: [
      { ...axis, size: 26, space: 90, values: (_, times) => times.map((time) => clock.format(time * 1000)) },
      { ...axis, size: 46, values: (_, amounts) => amounts.map(compact.format) },
    ],
    series: [{}, ...names.map((name) => ({
      stroke: () => colour(name),
      fill: () => `${colour(name)}18`,
      width: 2,
      points: { show: false },
    }))],
  }, [[], ...names.map(() => [])], box);
  new ResizeObserver(() => plot.setSize({ width: box.clientWidth, height: box.clientHeight })).observe(box);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => plot.redraw(false, true));
  return (samples) => plot.setData(['time', ...names].map((name) => samples.map((sample) => sample[name] ?? null)));
}

const charts = [chart('levels-chart', ['available', 'held', 'sold']), chart('rate-chart', ['accepted', 'refused'])];
let samples = [];

// Returns a function that takes a counter's readings, and returns how fast it rises, if that is known.
export function rateMeter() {
  let last;
  return (reading) => {
    const before = last;
    last = { reading, time: performance.now() / 1000 };
    const seconds = before && last.time - before.time;
    return seconds > 0 && seconds < GAP_SECONDS && reading >= before.reading ? (reading - before.reading) / seconds : undefined;
  };
}

export function record(figures) {
  const time = Date.now() / 1000;
  if (time - samples.at(-1)?.time > GAP_SECONDS) {
    interrupt();
  }
  samples = [...samples.filter((sample) => sample.time > time - KEPT_SECONDS), { ...figures, time }];
  charts.forEach((draw) => draw(samples));
}

// Breaks the lines, so that they claim nothing about a time that was not seen.
export function interrupt() {
  if (samples.at(-1)?.sold !== undefined) {
    samples.push({ time: samples.at(-1).time + 0.001 });
  }
}

export function forget() {
  samples = [];
  charts.forEach((draw) => draw(samples));
}
