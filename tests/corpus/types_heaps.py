import bisect
import heapq

numbers = [(n * 37) % 23 for n in range(30)]
heap = []
for number in numbers:
    heapq.heappush(heap, number)
print(heap, heapq.heappushpop(heap, -1), heapq.heappushpop(heap, 50), heapq.heapreplace(heap, -5), heap)
print([heapq.heappop(heap) for _ in range(len(heap))])
heap = list(numbers)
heapq.heapify(heap)
print(heap, heapq.heappushpop([], 1))
words = ["bb", "a", "cc", "d", "eee"]
print(heapq.nsmallest(3, words, key=len), heapq.nlargest(3, words, key=len), heapq.nlargest(0, words))
print(list(heapq.merge([1, 4], [], [1.0, 2, 5], [True])), list(heapq.merge(["ccc", "a"], ["dd", "b"], key=len, reverse=True)))
for action in [lambda: heapq.heappop([]), lambda: heapq.heapreplace([], 1), lambda: heapq.heappush([1], "a")]:
    try:
        action()
    except (IndexError, TypeError) as error:
        print(type(error).__name__, error)


class Meddler:
    def __lt__(self, other):
        heap.clear()
        return True


heap = [Meddler()]
try:
    heapq.heappush(heap, Meddler())
except RuntimeError as error:
    print(error)

marks = [1, 2, 2, 2, 5]
print(bisect.bisect_left(marks, 2), bisect.bisect_right(marks, 2), bisect.bisect(marks, 9), bisect.bisect([], 1))
print(bisect.bisect_left(marks, 2, 2), bisect.bisect_right(marks, 2, hi=2), bisect.bisect_left(range(10**9), 7, key=abs))
bisect.insort(marks, 2.0)
bisect.insort_left(marks, 5.0)
bisect.insort_right(marks, -3, key=abs)
print(marks)
try:
    bisect.bisect(marks, 1, -1)
except ValueError as error:
    print(error)
