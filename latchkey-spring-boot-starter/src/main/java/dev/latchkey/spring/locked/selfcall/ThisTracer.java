package dev.latchkey.spring.locked.selfcall;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.asm.Handle;
import org.springframework.asm.Opcodes;
import org.springframework.util.ReflectionUtils;

/**
 * Follows {@code this} from one method of a bean through the code that it reaches, and collects the calls of
 * {@code @Locked} methods on it.
 *
 * <p>All objects of one class that the code creates count as one object, named by that class. If it keeps {@code this}
 * in a field, as an inner class does, it is a "carrier" and is followed too. A carrier's methods, like a lambda's body,
 * count as part of the method that created it, since the bytecode does not show when they run.
 */
final class ThisTracer implements MethodBody.Interpreter {
    private static final String THIS = "this";

    /** Calls that leave the text of their one argument as it is. */
    private static final Pattern SAME_TEXT = Pattern.compile(
            "java/lang/(String|Long|Integer|Number)\\.((valueOf|toString)\\(([IJ]|Ljava/lang/Object;)\\)|longValue\\(\\)).*"
                    + "|java/lang/(Integer|Number)\\.intValue.*|java/util/Objects\\.requireNonNull\\(.*");

    private static final Pattern GIVES_ELEMENT = Pattern.compile("java/util/(Iterator\\.next|\\w*List\\.get)\\(.*");

    /**
     * A method is followed separately for this many lists of arguments. Without a limit, there can be exponentially
     * many.
     */
    private static final int EXACT_CALLS = 8;

    /** A call on {@code this}, with the method whose code has it. */
    record SelfCall(Executable place, Method target, List<AbstractValue> arguments) {}

    private record Call(Executable code, List<AbstractValue> arguments) {
        Call merge(List<AbstractValue> others) {
            return new Call(
                    code,
                    IntStream.range(0, others.size())
                            .mapToObj(i -> others.get(i).merge(arguments.get(i)))
                            .toList());
        }
    }

    private record Slot(String object, String field) {}

    /** What the tracers of one bean learn and share. */
    static final class Shared {
        /** The bean's final fields that hold {@code this}. Tracing a constructor adds to them. */
        private final Set<String> fieldsWithThis = new HashSet<>();

        /** The results of calls that lead to no locked method, which no later tracer needs to follow again. */
        private final Map<Call, AbstractValue> harmless = new HashMap<>();
    }

    private final Class<?> bean;
    private final ClassFiles files;
    private final Predicate<Method> isLocked;
    private final Shared shared;
    private final Set<SelfCall> selfCalls = new HashSet<>();
    private final List<String> carriers = new ArrayList<>(List.of(THIS));
    private final Map<Slot, AbstractValue> fields = new HashMap<>();
    private final Map<Call, AbstractValue> results = new HashMap<>();
    private final Map<Executable, Deque<Call>> calls = new HashMap<>();
    private final Deque<Call> stack = new ArrayDeque<>();

    /** Symbols are needed only if the entry has a lock to compare them with. */
    private boolean tracksSymbols;

    ThisTracer(Class<?> bean, ClassFiles files, Predicate<Method> isLocked, Shared shared) {
        this.bean = bean;
        this.files = files;
        this.isLocked = isLocked;
        this.shared = shared;
    }

    /**
     * Repeats until no field changes, since a method may have been followed before a field that it reads was written.
     */
    void from(Executable entry, List<AbstractValue> parameters) {
        tracksSymbols = entry instanceof Method method && isLocked.test(method);
        Map<Slot, AbstractValue> before;
        do {
            before = Map.copyOf(fields);
            results.clear();
            calls.clear();
            follow(
                    entry,
                    Stream.concat(Stream.of(AbstractValue.object(THIS)), parameters.stream())
                            .toList());
            followCarriers();
        } while (!before.equals(fields));
        if (entry instanceof Method && selfCalls.isEmpty() && fields.isEmpty()) {
            shared.harmless.putAll(results);
        }
    }

    private void followCarriers() {
        for (int i = 1; i < carriers.size(); i++) {
            String carrier = carriers.get(i);
            for (Method method : ClassFiles.methodsOf(typeOf(carrier))) {
                if (!calls.containsKey(method) && !Modifier.isPrivate(method.getModifiers())) {
                    follow(method, List.of(AbstractValue.object(carrier)));
                }
            }
        }
    }

    Set<SelfCall> selfCalls() {
        return selfCalls;
    }

    Set<Executable> reached() {
        return calls.keySet();
    }

    private Class<?> typeOf(String object) {
        return object.equals(THIS) ? bean : files.load(object).orElseThrow();
    }

    private boolean carries(AbstractValue value) {
        return value.objects().stream().anyMatch(carriers::contains);
    }

    private AbstractValue follow(Executable code, List<AbstractValue> given) {
        List<AbstractValue> arguments = Stream.concat(given.stream(), Stream.generate(() -> AbstractValue.UNKNOWN))
                .limit(code.getParameterCount() + (Modifier.isStatic(code.getModifiers()) ? 0 : 1))
                .map(argument -> tracksSymbols ? argument : new AbstractValue(argument.objects(), null))
                .toList();
        Deque<Call> earlier = calls.computeIfAbsent(code, unused -> new ArrayDeque<>());
        // A recursive call, or one over the limit, is merged with an earlier one and keeps only the symbols they share.
        Call call = stack.stream()
                .filter(outer -> outer.code().equals(code))
                .findFirst()
                .or(() -> earlier.size() < EXACT_CALLS ? Optional.empty() : Optional.of(earlier.getLast()))
                .map(other -> other.merge(arguments))
                .orElseGet(() -> new Call(code, arguments));
        AbstractValue known = shared.harmless.containsKey(call)
                ? shared.harmless.get(call)
                : results.putIfAbsent(call, AbstractValue.UNKNOWN);
        if (known != null) {
            return known;
        }
        earlier.add(call);
        stack.push(call);
        AbstractValue result =
                files.body(code).map(body -> body.run(call.arguments(), this)).orElse(AbstractValue.UNKNOWN);
        stack.pop();
        results.put(call, result);
        return result;
    }

    @Override
    public AbstractValue create(String type) {
        return files.load(type).isPresent() ? AbstractValue.object(type) : AbstractValue.UNKNOWN;
    }

    @Override
    public AbstractValue get(AbstractValue owner, String field) {
        if (owner.symbol() != null) {
            return AbstractValue.symbolic(Symbols.member(owner.symbol(), field));
        }
        return owner.objects().stream()
                .map(object -> object.equals(THIS) && shared.fieldsWithThis.contains(field)
                        ? AbstractValue.object(THIS)
                        : fields.getOrDefault(new Slot(object, field), AbstractValue.UNKNOWN))
                .reduce(AbstractValue::merge)
                .orElse(AbstractValue.UNKNOWN);
    }

    /**
     * Of the bean's own fields, only a final one counts as holding {@code this}. Any other may be set to the proxy
     * later.
     */
    @Override
    public void put(AbstractValue owner, String field, AbstractValue value) {
        for (String object : owner.objects()) {
            if (!object.equals(THIS)) {
                fields.merge(new Slot(object, field), value, AbstractValue::merge);
                if (carries(value) && !carriers.contains(object)) {
                    carriers.add(object);
                }
            } else if (value.objects().contains(THIS)) {
                Field declared = ReflectionUtils.findField(bean, field);
                if (declared != null && Modifier.isFinal(declared.getModifiers())) {
                    shared.fieldsWithThis.add(field);
                }
            }
        }
    }

    @Override
    public AbstractValue call(int opcode, String owner, String name, String descriptor, List<AbstractValue> arguments) {
        String called = owner + "." + name + descriptor;
        if (SAME_TEXT.matcher(called).matches()) {
            return arguments.isEmpty() ? AbstractValue.UNKNOWN : arguments.get(0);
        } else if (GIVES_ELEMENT.matcher(called).matches()) {
            return arguments.isEmpty()
                    ? AbstractValue.UNKNOWN
                    : arguments.get(0).element();
        } else if (arguments.stream().noneMatch(this::carries)) {
            String subject = opcode != Opcodes.INVOKESTATIC && descriptor.startsWith("()") && !arguments.isEmpty()
                    ? arguments.get(0).symbol()
                    : null;
            return AbstractValue.symbolic(subject == null ? null : Symbols.member(subject, name));
        }
        Optional<Executable> named = files.load(owner).flatMap(type -> files.resolve(type, name + descriptor));
        boolean virtual = (opcode == Opcodes.INVOKEVIRTUAL || opcode == Opcodes.INVOKEINTERFACE)
                && named.filter(code -> Modifier.isPrivate(code.getModifiers())).isEmpty();
        if (!virtual) {
            return named.map(code -> enter(code, opcode, arguments)).orElse(AbstractValue.UNKNOWN);
        }
        AbstractValue result = null;
        for (String receiver : arguments.get(0).objects()) {
            List<AbstractValue> onReceiver = new ArrayList<>(arguments);
            onReceiver.set(0, AbstractValue.object(receiver));
            AbstractValue returned = files.resolve(typeOf(receiver), name + descriptor)
                    .map(code -> enter(code, opcode, onReceiver))
                    .orElse(AbstractValue.UNKNOWN);
            result = result == null ? returned : result.merge(returned);
        }
        return result == null ? AbstractValue.UNKNOWN : result;
    }

    /** A locked override's call of {@code super} is part of the same call, so only the override's lock counts. */
    private AbstractValue enter(Executable code, int opcode, List<AbstractValue> arguments) {
        if (code instanceof Method method && arguments.get(0).objects().contains(THIS) && isLocked.test(method)) {
            Executable place = stack.stream()
                    .map(Call::code)
                    .filter(caller -> !(caller instanceof Method each && each.isBridge()))
                    .findFirst()
                    .orElseThrow();
            boolean ownSuper = opcode == Opcodes.INVOKESPECIAL
                    && place instanceof Method override
                    && override.getName().equals(method.getName())
                    && isLocked.test(override)
                    && !ClassFiles.methodsOf(bean).contains(method);
            if (!ownSuper) {
                selfCalls.add(new SelfCall(place, method, List.copyOf(arguments.subList(1, arguments.size()))));
                return AbstractValue.UNKNOWN;
            }
        }
        return follow(code, arguments);
    }

    @Override
    public AbstractValue callDynamic(Handle bootstrap, List<Object> constants, List<AbstractValue> arguments) {
        if (bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory")
                && constants.get(1) instanceof Handle body
                && body.getTag() != Opcodes.H_NEWINVOKESPECIAL) {
            int opcode = switch (body.getTag()) {
                case Opcodes.H_INVOKESTATIC -> Opcodes.INVOKESTATIC;
                case Opcodes.H_INVOKESPECIAL -> Opcodes.INVOKESPECIAL;
                default -> Opcodes.INVOKEVIRTUAL;
            };
            var unused = call(opcode, body.getOwner(), body.getName(), body.getDesc(), arguments);
        } else if (bootstrap.getName().equals("makeConcatWithConstants")
                && arguments.stream().allMatch(argument -> argument.symbol() != null)) {
            Iterator<AbstractValue> parts = arguments.iterator();
            StringBuilder joined = new StringBuilder();
            for (char each : constants.get(0).toString().toCharArray()) {
                joined.append(each == '\u0001' ? parts.next().symbol() : String.valueOf(each));
            }
            return AbstractValue.symbolic(joined.toString());
        }
        return AbstractValue.UNKNOWN;
    }
}
