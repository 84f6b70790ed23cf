package dev.latchkey.server.locks;

import dev.latchkey.Latchkey;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.lock.HeldLock;
import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.Output;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code latchkey unlock}. */
@Command(
        name = "unlock",
        description = {
            "Shows a lock's holder, and takes the lock from that holder.",
            "A holder that is alive works on until it notices, so only fencing protects the resource meanwhile."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:The lock was taken from the holder shown.",
            "1:Nothing was changed: the lock is free, or another has it.",
            ExitCodes.BAD_INPUT_HELP,
            ExitCodes.FAILED_HELP
        })
public final class UnlockCommand implements Callable<Integer> {
    @Parameters(paramLabel = "NAME", description = "The lock's name, without the key prefix.")
    private String name = "";

    @Option(names = "--holder", paramLabel = "ID", description = "Only if this is the holder, as 'locks' shows it.")
    private Optional<String> holder = Optional.empty();

    @Mixin
    private LockOptions locks = new LockOptions();

    @Mixin
    private Output output = new Output();

    private record Result(boolean released, Optional<LockView> lock) {}

    @Override
    public Integer call() {
        try (Latchkey latchkey = locks.builder().connect()) {
            Optional<HeldLock> held = latchkey.heldLock(name);
            if (held.isEmpty()) {
                output.note("Lock '" + name + "' is not held. 'latchkey locks' lists those that are.");
            }
            boolean released = held.isPresent() && release(held.get());
            if (output.wantsJson()) {
                output.json(new Result(released, held.map(LockView::of)));
            }
            return released ? ExitCodes.OK : ExitCodes.NO;
        }
    }

    private boolean release(HeldLock lock) {
        if (!output.wantsJson()) {
            LockView.print(List.of(LockView.of(lock)), output);
        }
        if (holder.isPresent() && !holder.get().equals(lock.holder())) {
            output.note("That is not the holder you named, so nothing was changed.");
            return false;
        } else if (holder.isEmpty() && locks.hasNoPrefix() && lock.timeLeft().isEmpty()) {
            output.note("This key never expires, so it may be data and no lock. To delete it, give --holder too.");
            return false;
        }
        output.note("Releasing '" + name + "'...");
        try {
            boolean released = lock.forceUnlockEvenIfRenewed();
            output.note(released ? "Released." : "That holder has gone, so nothing was changed.");
            return released;
        } catch (OutcomeUnknownException e) {
            output.note("To try again and spare the next holder, add --holder with this id: " + lock.holder());
            throw e;
        }
    }
}
