// What Hemiola.cs adds.
using System;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Threading;
using Hemiola;

static class Wrapper
{
    static void Expect(bool isTrue, [CallerLineNumber] int line = 0)
    {
        if (!isTrue) throw new InvalidProgramException($"Wrapper.cs:{line}: not as expected");
    }

    static T Thrown<T>(Action work) where T : Exception
    {
        try { work(); }
        catch (T exception) { return exception; }
        return null;
    }

    static ulong[] Ids(int count) => Enumerable.Range(0, count).Select(id => (ulong)id).ToArray();

    static TickSet Everyone(Scheduler scheduler, int count)
    {
        var set = new TickSet(scheduler, "alla får", new SetSettings { Budget = Budget.None, Parallel = true });
        set.Add(Ids(count));
        return set;
    }

    static void RefusalsThrowAndDisposingTwiceIsFine()
    {
        var scheduler = new Scheduler(0);
        TickSet set = Everyone(scheduler, 2);
        Expect(Thrown<HemiolaException>(() => set.Remove(7)).Message == "hemiola_remove: id 7 is not in the set `alla får`");
        Expect(Thrown<HemiolaException>(() => set.Configure(new SetSettings { Share = 0 })).Code == Result.Invalid);
        Expect(Thrown<ArgumentException>(() => set.SetPositions<Vector3>(Ids(2), new Vector3[1])) != null);
        Expect(Thrown<ArgumentException>(() => set.Add(5, (1.0, 2.0, 3.0))) != null);
        scheduler.BeginFrame(0.01);
        Expect(Thrown<HemiolaException>(() => set.Run((ref Tick tick) => scheduler.Dispose())).Code == Result.InCallback);
        scheduler.Dispose();
        scheduler.Dispose();
        set.Dispose();
        Expect(Thrown<HemiolaException>(() => set.GetStats()).Code == Result.Stale);
    }

    static void AnExceptionCostsOnlyItsOwnTickAndComesOutOfRun()
    {
        using var scheduler = new Scheduler(2);
        TickSet set = Everyone(scheduler, 5000);
        var ticks = new int[5000];
        scheduler.BeginFrame(0.01);
        TickHandler count = (ref Tick tick) => ticks[tick.Id] += tick.Id % 1000 == 7 ? throw new FormatException("mine") : 1;
        Expect(Thrown<FormatException>(() => set.Run(count)).Message == "mine" && ticks.Sum() == 4995);
    }

    static void TheHostsThreadsTick()
    {
        using var scheduler = new Scheduler(2, task => ThreadPool.QueueUserWorkItem(Scheduler.Work, task, false));
        TickSet set = Everyone(scheduler, 50);
        bool wasHelped = false;
        for (int frame = 0; !wasHelped; frame++)
        {
            GC.Collect();
            scheduler.BeginFrame(0.01);
            set.Run((ref Tick tick) =>
            {
                if (Thread.CurrentThread.IsThreadPoolThread) wasHelped = true;
                Thread.Sleep(1);
            });
            Expect(set.GetStats().Ticked == 50 && frame < 1000);
        }
        using var refusing = new Scheduler(1, task => throw new OverflowException());
        Expect(Thrown<OverflowException>(() => refusing.BeginFrame(0.01)) != null);
    }

    static void ASteadyFrameAllocatesNothing()
    {
        using var scheduler = new Scheduler(1);
        var settings = new SetSettings { Budget = Budget.Count, Count = 100, Tiers = new[] { new Tier { Cap = 10 } } };
        var set = new TickSet(scheduler, "steady", settings);
        ulong[] ids = Ids(1000);
        Vector3[] positions = ids.Select(id => new Vector3(id, 0, 0)).ToArray();
        set.Add<Vector3>(ids, positions);
        TickHandler walk = (ref Tick tick) => positions[tick.Id].Y += tick.Dt;
        long before = 0, changes = 0;
        for (int frame = 0; frame < 200; frame++)
        {
            if (frame == 20) (before, changes) = (GC.GetAllocatedBytesForCurrentThread(), 0);
            set.SetPositions<Vector3>(ids, positions);
            scheduler.SetViewer(new Viewer(frame, 0, 0).Facing(1, 0, 0, 1));
            scheduler.BeginFrame(0.01);
            set.Run<Vector3>(positions, walk);
            changes += set.GetTierChanges().Length;
            Expect(set.GetStats().Ticked == 100);
            scheduler.EndFrame();
        }
        Expect(GC.GetAllocatedBytesForCurrentThread() == before && changes > 0);

        set.Sleep(3);
        Explanation why = set.Explain(3);
        Expect(why.Reason == Reason.Asleep && why.ToString().StartsWith("It is asleep.") && why.Interval < 0);
        Expect(set.Contains(3) && !set.Contains(1000) && set.GetTier(199) == 0 && set.GetTier(999) == 1);
    }

    static void Main()
    {
        RefusalsThrowAndDisposingTwiceIsFine();
        AnExceptionCostsOnlyItsOwnTickAndComesOutOfRun();
        TheHostsThreadsTick();
        ASteadyFrameAllocatesNothing();
    }
}
