package dev.latchkey.lab.race;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Explains, in a run's own figures, how one late write oversold many units. The write puts back every unit that was
 * sold since its order's read, and each of them is sold again.
 */
record StaleWrite(Cell cell, Timeline timeline) {
    /**
     * Finds the cell in which a single write did the most damage, under the most careful strategy if there are several.
     * A cell that oversold for other reasons too is passed over, because its figures would not add up.
     */
    static Optional<StaleWrite> worstOf(List<Cell> cells) {
        return cells.stream()
                .flatMap(cell -> cell.timeline().map(timeline -> new StaleWrite(cell, timeline)).stream())
                .filter(StaleWrite::explainsEveryExtraSale)
                .max(Comparator.comparingInt((StaleWrite write) -> write.cell().oversold())
                        .thenComparing(write -> write.cell().strategy()));
    }

    String title() {
        return "How one stale write becomes " + count(cell.oversold(), "extra sale");
    }

    String source() {
        return "This is what happened to %s in %s.".formatted(cell.strategy(), cell.scenario());
    }

    List<String> steps() {
        int shop = timeline.stalled().shop();
        int read = timeline.stalled().unit();
        int meanwhile = timeline.soldMeanwhile();
        return List.of(
                "Shop %s reads a stock of %s, and stalls before it writes.".formatted(shop, read),
                "%s other orders get in and sell %s. The stock falls to %s."
                        .formatted(
                                timeline.leaseRanOut() ? "Its lease runs out, so" : "Meanwhile",
                                count(meanwhile, "unit"),
                                read - meanwhile),
                "Shop %s goes on, sells a unit, and writes %s - 1 = %s. That write erases the %s in between."
                        .formatted(shop, read, read - 1, count(meanwhile, "sale")),
                "Buyers take what the stock now shows. In all they get %s of a stock of %s, which is %s too many."
                        .formatted(count(cell.sold(), "unit"), cell.stock(), cell.oversold()));
    }

    private boolean explainsEveryExtraSale() {
        return timeline.stalled().sold() && timeline.soldMeanwhile() == cell.oversold();
    }

    private static String count(int number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
