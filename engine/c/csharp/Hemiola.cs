// Hemiola's scheduler for C#. hemiola.h describes each call and field; here a refused call throws HemiolaException.
// It needs C# 9, unsafe code and the shared library. Callbacks from native code are static, as Unity's IL2CPP requires.
// With delegates that you keep, a steady frame allocates nothing.

using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

namespace Hemiola
{
    public enum Result { Ok, Null, Stale, UnknownId, DuplicateId, Invalid, InCallback, Busy, WrongOrder, Internal }

    public enum Budget { Share, Count, None }

    public enum Reason
    {
        Other, Ticked, Asleep, JustJoined, Paused, NotRunYet, NotDue, Dormant, OutOfBudget, Outranked, ListLate
    }

    public sealed class HemiolaException : Exception
    {
        public HemiolaException(Result code, string message) : base(message) => Code = code;
        public Result Code { get; }
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Viewer
    {
        public float X, Y, Z, ForwardX, ForwardY, ForwardZ, FieldOfView;

        public Viewer(float x, float y, float z) : this() => (X, Y, Z) = (x, y, z);

        /// <summary>The same viewer, seeing only a cone that is so many radians across.</summary>
        public Viewer Facing(float x, float y, float z, float fieldOfView) =>
            new Viewer(X, Y, Z) { ForwardX = x, ForwardY = y, ForwardZ = z, FieldOfView = fieldOfView };
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Tier
    {
        public uint Cap;
        public float MinWeight;
        public double Interval;
    }

    /// <summary>One object's tick. Set Charge, Sleep or Again to ask for something.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Tick
    {
        public readonly ulong Id, Nanoseconds;
        public readonly float Dt, TimeLeft;
        public readonly int Tier;
        public uint Charge;
        public float Sleep;
        byte again;

        public bool Again { get => again != 0; set => again = value ? (byte)1 : (byte)0; }
    }

    [StructLayout(LayoutKind.Sequential)]
    public readonly struct TierChange
    {
        public readonly ulong Id;
        public readonly int From, To;
    }

    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Stats
    {
        public readonly long Objects, Asleep, Ticked, Forced, ExtraSlices, Deferred, Overdue, LateLists;
        public readonly double OldestWait, Budget, Spent, Overshoot, TickTime, RankingTime;
    }

    /// <summary>Why an object did or did not tick. ToString gives a few sentences.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct Explanation
    {
        public readonly Reason Reason;
        public readonly float Weight;
        public readonly double Waited, Cost, Interval;
        fixed byte text[1024];

        public override string ToString()
        {
            fixed (byte* start = text) return Native.Text(start);
        }
    }

    public sealed class SetSettings
    {
        Native.SetSettings plain = Native.DefaultSetSettings();

        public ref Budget Budget => ref plain.Budget;
        public ref float Share => ref plain.Share;
        public ref uint Count => ref plain.Count;
        public ref float Falloff => ref plain.Falloff;
        public ref float Hidden => ref plain.Hidden;
        public ref float AlwaysWithin => ref plain.AlwaysWithin;
        public ref uint MaxBatch => ref plain.MaxBatch;
        public bool Parallel { get => plain.Parallel != 0; set => plain.Parallel = value ? (byte)1 : (byte)0; }
        public ref uint MaxSteps => ref plain.MaxSteps;
        public ref double MaxStep => ref plain.MaxStep;
        public ref double Interval => ref plain.Interval;
        public ref double MaxWait => ref plain.MaxWait;
        public Tier[] Tiers { get; set; } = Array.Empty<Tier>();
        public ref double LastTierInterval => ref plain.LastTierInterval;

        internal unsafe Native.SetSettings With(Tier* pinnedTiers)
        {
            Native.SetSettings settings = plain;
            settings.Tiers = pinnedTiers;
            settings.TierCount = (nuint)(Tiers?.Length ?? 0);
            return settings;
        }
    }

    public delegate void TickHandler(ref Tick tick);

    /// <summary>Dispose of it: nothing else stops its threads. That disposes of its sets too.</summary>
    public sealed unsafe class Scheduler : IDisposable
    {
        static readonly Native.SubmitCallback submitCallback = OnSubmit;
        readonly Action<uint> submit;
        readonly FirstException thrown = new FirstException();
        GCHandle self;
        internal ulong Handle;

        /// <summary>With submit, it uses your threads: queue a job that calls Work with the number. What submit throws
        /// comes out of the next BeginFrame, once the frame has begun.</summary>
        public Scheduler(int workers = -1, Action<uint> submit = null)
        {
            Native.Settings settings;
            Native.Check(Native.hemiola_init_settings(&settings, (nuint)sizeof(Native.Settings)));
            settings.Workers = workers;
            if (submit != null)
            {
                this.submit = submit;
                self = GCHandle.Alloc(this);
                settings.Submit = Marshal.GetFunctionPointerForDelegate(submitCallback);
                settings.SubmitContext = GCHandle.ToIntPtr(self);
            }
            Result result = Native.hemiola_create(&settings, out Handle);
            if (result != Result.Ok && self.IsAllocated) self.Free();
            Native.Check(result);
        }

        public static void Work(uint task) => Native.Check(Native.hemiola_work(task));

        public void SetBudget(double seconds) => Native.Check(Native.hemiola_set_budget(Handle, seconds));
        public void SetFrameRate(float rate) => Native.Check(Native.hemiola_set_frame_rate(Handle, rate));
        public void SetViewer(Viewer viewer) => Native.Check(Native.hemiola_set_viewers(Handle, &viewer, 1));

        public void SetViewers(ReadOnlySpan<Viewer> viewers)
        {
            fixed (Viewer* first = viewers) Native.Check(Native.hemiola_set_viewers(Handle, first, (nuint)viewers.Length));
        }

        public void BeginFrame(double delta)
        {
            Native.Check(Native.hemiola_begin_frame(Handle, delta));
            thrown.Rethrow();
        }

        public void EndFrame() => Native.Check(Native.hemiola_end_frame(Handle));

        public (double Budget, double Spent) GetBudget()
        {
            Native.Check(Native.hemiola_get_budget(Handle, out double budget, out double spent));
            return (budget, spent);
        }

        public void Dispose()
        {
            Native.CheckDestroyed(Native.hemiola_destroy(Handle));
            if (self.IsAllocated) self.Free();
        }

        [MonoPInvokeCallback(typeof(Native.SubmitCallback))]
        static byte OnSubmit(IntPtr context, uint task)
        {
            var scheduler = (Scheduler)GCHandle.FromIntPtr(context).Target;
            try { scheduler.submit(task); return 1; }
            catch (Exception exception) { scheduler.thrown.Keep(exception); return 0; }
        }
    }

    /// <summary>A position is any struct of three floats, such as the Vector3 of Unity, Godot or System.Numerics.</summary>
    public sealed unsafe class TickSet : IDisposable
    {
        static readonly Native.TickCallback tickCallback = OnBatch;
        static readonly IntPtr tickPointer = Marshal.GetFunctionPointerForDelegate(tickCallback);
        readonly ulong handle;
        readonly FirstException thrown = new FirstException();
        TickHandler handler;
        TierChange[] changes = Array.Empty<TierChange>();

        public TickSet(Scheduler scheduler, string name, SetSettings settings = null)
        {
            settings ??= new SetSettings();
            fixed (byte* text = name == null ? null : Encoding.UTF8.GetBytes(name + "\0"))
            fixed (Tier* tiers = settings.Tiers)
            {
                Native.SetSettings plain = settings.With(tiers);
                Native.Check(Native.hemiola_create_set(scheduler?.Handle ?? 0, text, &plain, out handle));
            }
        }

        public void Configure(SetSettings settings)
        {
            fixed (Tier* tiers = (settings ?? throw new ArgumentNullException(nameof(settings))).Tiers)
            {
                Native.SetSettings plain = settings.With(tiers);
                Native.Check(Native.hemiola_configure_set(handle, &plain));
            }
        }

        public void Add(ReadOnlySpan<ulong> ids)
        {
            fixed (ulong* first = ids) Native.Check(Native.hemiola_add(handle, first, (nuint)ids.Length, null, 0));
        }

        public void Add<T>(ulong id, T position) where T : unmanaged =>
            Native.Check(Native.hemiola_add(handle, &id, 1, &position, Stride<T>(1, 1)));

        public void Add<T>(ReadOnlySpan<ulong> ids, ReadOnlySpan<T> positions) where T : unmanaged
        {
            nuint stride = Stride<T>(ids.Length, positions.Length);
            fixed (ulong* first = ids)
            fixed (T* at = positions) Native.Check(Native.hemiola_add(handle, first, (nuint)ids.Length, at, stride));
        }

        public void SetPositions<T>(ReadOnlySpan<ulong> ids, ReadOnlySpan<T> positions) where T : unmanaged
        {
            nuint stride = Stride<T>(ids.Length, positions.Length);
            fixed (ulong* first = ids)
            fixed (T* at = positions)
                Native.Check(Native.hemiola_set_positions(handle, first, (nuint)ids.Length, at, stride));
        }

        public void Remove(ulong id) => Native.Check(Native.hemiola_remove(handle, &id, 1));

        public void Remove(ReadOnlySpan<ulong> ids)
        {
            fixed (ulong* first = ids) Native.Check(Native.hemiola_remove(handle, first, (nuint)ids.Length));
        }

        public bool Contains(ulong id)
        {
            Native.Check(Native.hemiola_contains(handle, id, out byte contains));
            return contains != 0;
        }

        public void SetImportance(ulong id, float value) => Native.Check(Native.hemiola_set_importance(handle, id, value));
        public void Sleep(ulong id, double seconds = double.PositiveInfinity) =>
            Native.Check(Native.hemiola_sleep(handle, id, seconds));
        public void Wake(ulong id) => Native.Check(Native.hemiola_wake(handle, id));
        public void TickSoon(ulong id) => Native.Check(Native.hemiola_tick_soon(handle, id));
        public void TickNextFrame(ulong id) => Native.Check(Native.hemiola_tick_next_frame(handle, id));
        public void AlwaysTick(ulong id, bool always = true) =>
            Native.Check(Native.hemiola_always_tick(handle, id, always ? (byte)1 : (byte)0));

        /// <summary>Calls tick for each object whose turn it is; the border is crossed once for each batch. An exception
        /// affects only its own object, and the first comes out of this call afterwards.</summary>
        public void Run(TickHandler tick) => Run(tick, null, 0);

        /// <summary>The same where ids are indices into items, each of which is then prefetched.</summary>
        public void Run<T>(ReadOnlySpan<T> items, TickHandler tick) where T : unmanaged
        {
            fixed (T* first = items) Run(tick, first, (nuint)sizeof(T));
        }

        public int GetTier(ulong id)
        {
            Native.Check(Native.hemiola_get_tier(handle, id, out int tier));
            return tier;
        }

        /// <summary>The span lasts until the next call of this.</summary>
        public ReadOnlySpan<TierChange> GetTierChanges()
        {
            for (nuint count; ; changes = new TierChange[2 * count])
            {
                fixed (TierChange* first = changes)
                    Native.Check(Native.hemiola_get_tier_changes(handle, first, (nuint)changes.Length, out count));
                if ((int)count <= changes.Length) return changes.AsSpan(0, (int)count);
            }
        }

        public Stats GetStats()
        {
            Stats stats;
            Native.Check(Native.hemiola_get_stats(handle, &stats, (nuint)sizeof(Stats)));
            return stats;
        }

        public Explanation Explain(ulong id)
        {
            Explanation explanation;
            Native.Check(Native.hemiola_explain(handle, id, &explanation, (nuint)sizeof(Explanation)));
            return explanation;
        }

        public void Dispose() => Native.CheckDestroyed(Native.hemiola_destroy_set(handle));

        void Run(TickHandler tick, void* data, nuint stride)
        {
            if (tick == null) throw new ArgumentNullException(nameof(tick));
            if (Interlocked.CompareExchange(ref handler, tick, null) != null)
                throw new HemiolaException(Result.Busy, "TickSet.Run: the set is running already");
            GCHandle self = GCHandle.Alloc(this);
            try
            {
                IntPtr context = GCHandle.ToIntPtr(self);
                Native.Check(data == null
                    ? Native.hemiola_run(handle, tickPointer, context)
                    : Native.hemiola_run_prefetching(handle, tickPointer, context, data, stride));
                thrown.Rethrow();
            }
            finally
            {
                self.Free();
                Volatile.Write(ref handler, null);
            }
        }

        [MonoPInvokeCallback(typeof(Native.TickCallback))]
        static void OnBatch(IntPtr context, Tick* ticks, nuint count)
        {
            var set = (TickSet)GCHandle.FromIntPtr(context).Target;
            for (nuint index = 0; index < count; index++)
            {
                try { set.handler(ref ticks[index]); }
                catch (Exception exception) { set.thrown.Keep(exception); }
            }
        }

        static nuint Stride<T>(int ids, int positions) where T : unmanaged
        {
            if (sizeof(T) != 12 && sizeof(T) != 16) throw new ArgumentException($"{typeof(T)} is not three floats");
            if (ids != positions) throw new ArgumentException($"there are {ids} ids and {positions} positions");
            return (nuint)sizeof(T);
        }
    }

    /// <summary>Keeps the first exception of the callbacks on any thread, until it can be thrown on the caller's side.</summary>
    sealed class FirstException
    {
        Exception first;

        public void Keep(Exception exception) => Interlocked.CompareExchange(ref first, exception, null);

        public void Rethrow()
        {
            Exception exception = Interlocked.Exchange(ref first, null);
            if (exception != null) ExceptionDispatchInfo.Capture(exception).Throw();
        }
    }

    /// <summary>Ahead-of-time compilers know this attribute by its name.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) { }
    }

    static unsafe class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        const string Library = "__Internal";
#else
        const string Library = "hemiola";
#endif
        const CallingConvention C = CallingConvention.Cdecl;

        [UnmanagedFunctionPointer(C)] public delegate byte SubmitCallback(IntPtr context, uint task);
        [UnmanagedFunctionPointer(C)] public delegate void TickCallback(IntPtr context, Tick* ticks, nuint count);

        [StructLayout(LayoutKind.Sequential)]
        public struct Settings
        {
            public uint Size;
            public int Workers;
            public IntPtr Submit, SubmitContext;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct SetSettings
        {
            public uint Size;
            public Budget Budget;
            public float Share;
            public uint Count;
            public float Falloff, Hidden, AlwaysWithin;
            public uint MaxBatch;
            public byte Parallel;
            public uint MaxSteps;
            public double MaxStep, Interval, MaxWait;
            public Tier* Tiers;
            public nuint TierCount;
            public double LastTierInterval;
        }

        public static SetSettings DefaultSetSettings()
        {
            SetSettings settings;
            Check(hemiola_init_set_settings(&settings, (nuint)sizeof(SetSettings)));
            return settings;
        }

        public static void Check(Result result)
        {
            if (result != Result.Ok) throw new HemiolaException(result, Text(hemiola_last_error()));
        }

        /// <summary>Disposing twice is no mistake in C#.</summary>
        public static void CheckDestroyed(Result result) => Check(result == Result.Stale ? Result.Ok : result);

        public static string Text(byte* start) => Marshal.PtrToStringUTF8((IntPtr)start);

        [DllImport(Library, CallingConvention = C)]
        public static extern byte* hemiola_last_error();
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_init_settings(Settings* settings, nuint size);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_create(Settings* settings, out ulong scheduler);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_destroy(ulong scheduler);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_work(uint task);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_set_budget(ulong scheduler, double seconds);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_set_frame_rate(ulong scheduler, float rate);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_set_viewers(ulong scheduler, Viewer* viewers, nuint count);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_begin_frame(ulong scheduler, double delta);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_end_frame(ulong scheduler);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_get_budget(ulong scheduler, out double budget, out double spent);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_init_set_settings(SetSettings* settings, nuint size);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_create_set(ulong scheduler, byte* name, SetSettings* settings, out ulong set);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_destroy_set(ulong set);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_configure_set(ulong set, SetSettings* settings);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_add(ulong set, ulong* ids, nuint count, void* positions, nuint stride);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_set_positions(ulong set, ulong* ids, nuint count, void* at, nuint stride);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_remove(ulong set, ulong* ids, nuint count);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_contains(ulong set, ulong id, out byte contains);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_set_importance(ulong set, ulong id, float importance);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_sleep(ulong set, ulong id, double seconds);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_wake(ulong set, ulong id);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_tick_soon(ulong set, ulong id);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_tick_next_frame(ulong set, ulong id);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_always_tick(ulong set, ulong id, byte always);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_run(ulong set, IntPtr tick, IntPtr context);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_run_prefetching(ulong set, IntPtr tick, IntPtr context, void* data, nuint size);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_get_tier(ulong set, ulong id, out int tier);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_get_tier_changes(ulong set, TierChange* changes, nuint room, out nuint count);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_get_stats(ulong set, Stats* stats, nuint size);
        [DllImport(Library, CallingConvention = C)]
        public static extern Result hemiola_explain(ulong set, ulong id, Explanation* explanation, nuint size);
    }
}
