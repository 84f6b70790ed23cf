package dev.latchkey.spring.locked.selfcall;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.ConstantDynamic;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/**
 * One method's bytecode, which can be run on {@link AbstractValue}s in place of real ones. This is a data-flow analysis
 * like that of ASM's {@code Analyzer}, which Spring's copy of ASM lacks. A run follows every branch, and repeats a loop
 * until no value changes any more.
 *
 * <p>A frame is the local variables with the operand stack on top. As in the JVM, a long or a double takes two slots;
 * the first has its value.
 */
final class MethodBody extends MethodVisitor implements Opcodes {
    /** How many slots each conversion pops and pushes: one digit for each opcode from I2L to I2S. */
    private static final String CONVERSION_TAKES = "111222111222111";

    private static final String CONVERSION_GIVES = "212112122121111";

    /** Calls that give each element of their receiver to a function, or each key if it takes two arguments. */
    private static final Pattern LOOP =
            Pattern.compile("java/.*\\.(forEach|map|filter|allMatch|anyMatch)\\(Ljava/util/function/\\w+;\\).*");

    /**
     * Supplies the results of the instructions that involve objects. The arguments of a call begin with its receiver,
     * if it has one.
     */
    interface Interpreter {
        AbstractValue create(String type);

        AbstractValue get(AbstractValue owner, String field);

        void put(AbstractValue owner, String field, AbstractValue value);

        AbstractValue call(int opcode, String owner, String name, String descriptor, List<AbstractValue> arguments);

        AbstractValue callDynamic(Handle bootstrap, List<Object> constants, List<AbstractValue> arguments);
    }

    private record Instruction(Consumer<Frame> effect, List<Label> jumps, boolean continues) {}

    private record Handler(Label from, Label to, Label start) {}

    private final List<Instruction> instructions = new ArrayList<>();
    private final List<Handler> handlers = new ArrayList<>();
    private final Map<Label, Integer> positions = new HashMap<>();
    private final List<Type> parameters = new ArrayList<>();
    private final Map<Integer, UnaryOperator<AbstractValue>> loops = new HashMap<>();
    private int locals;

    private MethodBody(int access, String descriptor) {
        super(SpringAsmInfo.ASM_VERSION);
        if ((access & ACC_STATIC) == 0) {
            parameters.add(Type.getType(Object.class));
        }
        parameters.addAll(List.of(Type.getArgumentTypes(descriptor)));
    }

    /** Returns the class's methods that have a body, by name and descriptor. Throws if it cannot read them. */
    static Map<String, MethodBody> allOf(Class<?> type) {
        byte[] file;
        try (InputStream in = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
            file = Objects.requireNonNull(in, "Its class loader has no class file for it.")
                    .readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Map<String, MethodBody> bodies = new HashMap<>();
        ClassVisitor methods = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public MethodVisitor visitMethod(
                    int access, String name, String descriptor, @Nullable String generic, String @Nullable [] thrown) {
                MethodBody body = new MethodBody(access, descriptor);
                bodies.put(name + descriptor, body);
                return body;
            }
        };
        // Spring's copy of ASM accepts the version of any newer Java, and fails only on content that it does not know.
        new ClassReader(file).accept(methods, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        bodies.values().removeIf(body -> body.instructions.isEmpty());
        return bodies;
    }

    /** Returns what the method may return. Arguments that are left off at the end are unknown. */
    AbstractValue run(List<AbstractValue> arguments, Interpreter interpreter) {
        Frame first = new Frame(new ArrayList<>(), interpreter);
        for (int i = 0; i < parameters.size(); i++) {
            first.push(
                    i < arguments.size() ? arguments.get(i) : AbstractValue.UNKNOWN,
                    parameters.get(i).getSize());
        }
        first.push(AbstractValue.UNKNOWN, locals - first.slots.size());

        Map<Integer, List<AbstractValue>> before = new HashMap<>(Map.of(0, first.slots));
        TreeSet<Integer> pending = new TreeSet<>(before.keySet());
        AbstractValue result = null;
        while (!pending.isEmpty()) {
            int at = Objects.requireNonNull(pending.pollFirst());
            Instruction instruction = instructions.get(at);
            Frame frame = new Frame(new ArrayList<>(Objects.requireNonNull(before.get(at))), interpreter);
            for (Handler handler : handlers) {
                if (position(handler.from()) <= at && at < position(handler.to())) {
                    List<AbstractValue> caught = new ArrayList<>(frame.slots.subList(0, locals));
                    caught.add(AbstractValue.UNKNOWN);
                    reach(position(handler.start()), caught, before, pending);
                }
            }
            instruction.effect().accept(frame);
            instruction.jumps().forEach(label -> reach(position(label), frame.slots, before, pending));
            if (instruction.continues()) {
                reach(at + 1, frame.slots, before, pending);
            } else if (frame.returned != null) {
                result = result == null ? frame.returned : result.merge(frame.returned);
            }
        }
        return result == null ? AbstractValue.UNKNOWN : result;
    }

    private int position(Label label) {
        return Objects.requireNonNull(positions.get(label));
    }

    private static void reach(
            int at, List<AbstractValue> slots, Map<Integer, List<AbstractValue>> before, Set<Integer> pending) {
        List<AbstractValue> known = before.getOrDefault(at, slots);
        if (known.size() != slots.size()) {
            throw new IllegalArgumentException("Two paths reach instruction " + at + " with different stacks.");
        }
        List<AbstractValue> merged = IntStream.range(0, slots.size())
                .mapToObj(i -> known.get(i).merge(slots.get(i)))
                .toList();
        if (!merged.equals(before.put(at, merged))) {
            pending.add(at);
        }
    }

    private void add(Consumer<Frame> effect) {
        instructions.add(new Instruction(effect, List.of(), true));
    }

    /** Adds an instruction whose result is unknown. */
    private void add(int takes, int gives) {
        add(frame -> {
            frame.pop(takes);
            frame.push(AbstractValue.UNKNOWN, gives);
        });
    }

    private void addConstant(Object constant, int size) {
        add(frame -> frame.push(AbstractValue.symbolic(constant.toString()), size));
    }

    private void addBranch(int takes, List<Label> targets, boolean continues) {
        instructions.add(new Instruction(frame -> frame.pop(takes), targets, continues));
    }

    @Override
    public void visitInsn(int opcode) {
        switch (opcode) {
            case NOP -> add(0, 0);
            case ICONST_M1, ICONST_0, ICONST_1, ICONST_2, ICONST_3, ICONST_4, ICONST_5 ->
                addConstant(opcode - ICONST_0, 1);
            case LCONST_0, LCONST_1 -> addConstant(opcode - LCONST_0, 2);
            case ACONST_NULL, FCONST_0, FCONST_1, FCONST_2 -> add(0, 1);
            case DCONST_0, DCONST_1 -> add(0, 2);
            case IALOAD, AALOAD, LALOAD -> add(frame -> frame.push(frame.pop(2).element(), opcode == LALOAD ? 2 : 1));
            case FALOAD, BALOAD, CALOAD, SALOAD, FCMPL, FCMPG -> add(2, 1);
            case IADD, ISUB, IMUL, IDIV, IREM, ISHL, ISHR, IUSHR, IAND, IOR, IXOR -> add(2, 1);
            case FADD, FSUB, FMUL, FDIV, FREM -> add(2, 1);
            case LADD, LSUB, LMUL, LDIV, LREM, LAND, LOR, LXOR, DADD, DSUB, DMUL, DDIV, DREM -> add(4, 2);
            case LSHL, LSHR, LUSHR -> add(3, 2);
            case DALOAD, LNEG, DNEG -> add(2, 2);
            case INEG, FNEG, ARRAYLENGTH -> add(1, 1);
            case LCMP, DCMPL, DCMPG -> add(4, 1);
            case IASTORE, FASTORE, AASTORE, BASTORE, CASTORE, SASTORE -> add(3, 0);
            case LASTORE, DASTORE -> add(4, 0);
            case POP, MONITORENTER, MONITOREXIT -> add(1, 0);
            case POP2 -> add(2, 0);
            case DUP, DUP_X1, DUP_X2 -> add(frame -> frame.duplicate(1, opcode - DUP));
            case DUP2, DUP2_X1, DUP2_X2 -> add(frame -> frame.duplicate(2, opcode - DUP2));
            case SWAP -> add(frame -> Collections.reverse(frame.top(2)));
            case I2L -> add(frame -> frame.push(frame.pop(1), 2));
            case RETURN, ATHROW -> addBranch(0, List.of(), false);
            case IRETURN, LRETURN, FRETURN, DRETURN, ARETURN -> {
                int size = opcode == LRETURN || opcode == DRETURN ? 2 : 1;
                instructions.add(new Instruction(frame -> frame.returned = frame.pop(size), List.of(), false));
            }
            default -> add(CONVERSION_TAKES.charAt(opcode - I2L) - '0', CONVERSION_GIVES.charAt(opcode - I2L) - '0');
        }
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        if (opcode == NEWARRAY) {
            add(1, 1);
        } else {
            addConstant(operand, 1);
        }
    }

    @Override
    public void visitLdcInsn(Object constant) {
        if (constant instanceof String || constant instanceof Number) {
            addConstant(constant, constant instanceof Long || constant instanceof Double ? 2 : 1);
        } else {
            add(0, constant instanceof ConstantDynamic dynamic ? dynamic.getSize() : 1);
        }
    }

    @Override
    public void visitVarInsn(int opcode, int index) {
        int size = opcode == LLOAD || opcode == DLOAD || opcode == LSTORE || opcode == DSTORE ? 2 : 1;
        if (opcode == RET) {
            throw new IllegalArgumentException("It has subroutines, which only compilers before Java 6 wrote.");
        } else if (opcode < ISTORE) {
            add(frame -> frame.push(frame.slots.get(index), size));
        } else {
            add(frame -> frame.slots.set(index, frame.pop(size)));
        }
    }

    @Override
    public void visitIincInsn(int index, int increment) {
        add(frame -> frame.slots.set(index, AbstractValue.UNKNOWN));
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        if (opcode == NEW) {
            add(frame -> frame.push(frame.interpreter.create(type), 1));
        } else if (opcode != CHECKCAST) {
            add(1, 1);
        }
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        add(dimensions, 1);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        int size = Type.getType(descriptor).getSize();
        switch (opcode) {
            case GETSTATIC -> add(0, size);
            case PUTSTATIC -> add(size, 0);
            case GETFIELD -> add(frame -> frame.push(frame.interpreter.get(frame.pop(1), name), size));
            default ->
                add(frame -> {
                    AbstractValue value = frame.pop(size);
                    frame.interpreter.put(frame.pop(1), name, value);
                });
        }
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        if (opcode != INVOKESTATIC
                && LOOP.matcher(owner + "." + name + descriptor).matches()) {
            loops.put(
                    instructions.size(),
                    descriptor.contains("BiConsumer") ? AbstractValue::key : AbstractValue::element);
        }
        add(frame -> {
            List<AbstractValue> arguments = frame.popArguments(descriptor);
            if (opcode != INVOKESTATIC) {
                arguments.add(0, frame.pop(1));
            }
            frame.pushResult(frame.interpreter.call(opcode, owner, name, descriptor, arguments), descriptor);
        });
    }

    /** A lambda that is passed straight to a call such as {@code forEach} gets an element after its captured values. */
    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... constants) {
        int next = instructions.size() + 1;
        add(frame -> {
            List<AbstractValue> arguments = frame.popArguments(descriptor);
            UnaryOperator<AbstractValue> loop = loops.get(next);
            if (loop != null) {
                arguments.add(loop.apply(frame.top(1).get(0)));
            }
            frame.pushResult(frame.interpreter.callDynamic(bootstrap, List.of(constants), arguments), descriptor);
        });
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
        int takes = opcode >= IF_ICMPEQ && opcode <= IF_ACMPNE ? 2 : 1;
        addBranch(opcode == GOTO ? 0 : takes, List.of(target), opcode != GOTO);
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
        addBranch(1, Stream.concat(Stream.of(otherwise), Arrays.stream(cases)).toList(), false);
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] cases) {
        visitTableSwitchInsn(0, 0, otherwise, cases);
    }

    @Override
    public void visitLabel(Label label) {
        positions.put(label, instructions.size());
    }

    @Override
    public void visitTryCatchBlock(Label from, Label to, Label start, @Nullable String type) {
        handlers.add(new Handler(from, to, start));
    }

    @Override
    public void visitMaxs(int maxStack, int maxLocals) {
        locals = maxLocals;
    }

    private static final class Frame {
        private final List<AbstractValue> slots;
        private final Interpreter interpreter;
        private @Nullable AbstractValue returned;

        Frame(List<AbstractValue> slots, Interpreter interpreter) {
            this.slots = slots;
            this.interpreter = interpreter;
        }

        List<AbstractValue> top(int size) {
            return slots.subList(slots.size() - size, slots.size());
        }

        void push(AbstractValue value, int size) {
            for (int i = 0; i < size; i++) {
                slots.add(i == 0 ? value : AbstractValue.UNKNOWN);
            }
        }

        void pushResult(AbstractValue value, String descriptor) {
            push(value, Type.getReturnType(descriptor).getSize());
        }

        AbstractValue pop(int size) {
            AbstractValue value = size == 0 ? AbstractValue.UNKNOWN : top(size).get(0);
            top(size).clear();
            return value;
        }

        List<AbstractValue> popArguments(String descriptor) {
            Type[] types = Type.getArgumentTypes(descriptor);
            List<AbstractValue> arguments = new ArrayList<>();
            for (int i = types.length - 1; i >= 0; i--) {
                arguments.add(0, pop(types[i].getSize()));
            }
            return arguments;
        }

        void duplicate(int size, int below) {
            slots.addAll(slots.size() - size - below, List.copyOf(top(size)));
        }
    }
}
